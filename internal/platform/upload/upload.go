// Package upload holds the files that people import: on disk while one is read,
// and in the database between its preview and its confirmation.
package upload

import (
	"context"
	"io"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	// Lifetime is how long a file waits for its confirmation.
	Lifetime = 24 * time.Hour
	// The driver holds a chunk several times over while it sends it.
	chunkBytes = 512 << 10
)

// ID names a kept file.
type ID = ident.ID[kind]

type kind struct{}

func (kind) Prefix() string { return "upl_" }

// Keep stores a file for Lifetime. Only the same actor can open it.
func Keep(ctx context.Context, db *sqlx.DB, actor audit.Actor, name string, file sheet.File) (ID, error) {
	if file.Size() > sheet.MaxBytes {
		return "", sheet.ErrTooLarge
	}
	id := ident.New[ID]()
	err := postgres.InTx(ctx, db, "keeping an upload", func(tx *postgres.Tx) error {
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO uploads (id, actor, name, size, expires_at) VALUES ($1, $2, $3, $4, now() + make_interval(secs => $5))`,
			id, actor, text.Clip(name, text.MaxIDBytes), file.Size(), Lifetime.Seconds()); err != nil {
			return err
		}
		buffer := make([]byte, chunkBytes)
		for start := int64(0); start < file.Size(); start += chunkBytes {
			chunk := buffer[:min(chunkBytes, file.Size()-start)]
			if _, err := io.ReadFull(io.NewSectionReader(file, start, chunkBytes), chunk); err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, `INSERT INTO upload_chunks (upload, start, data) VALUES ($1, $2, $3)`, id, start, chunk); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// Open copies a kept file to disk, so that reading it needs no connection. Close it after use.
func Open(ctx context.Context, db *sqlx.DB, actor audit.Actor, id ID) (*File, error) {
	file, err := newFile()
	if err != nil {
		return nil, err
	}
	// In one snapshot, Prune cannot take the file away halfway through.
	err = postgres.InSnapshot(ctx, db, "opening upload "+id.String(), func(tx *postgres.Tx) error {
		kept, err := postgres.Select[struct {
			Name string
			Size int64
		}](ctx, tx, `SELECT name, size FROM uploads WHERE id = $1 AND actor = $2 AND expires_at > now()`, text.Text(id.String()), actor)
		if err != nil {
			return err
		}
		if len(kept) == 0 {
			return fault.NotFound("that file is not among your uploads, which are kept for a day; upload it again")
		}
		file.Name = kept[0].Name
		for file.size < kept[0].Size {
			chunk, err := postgres.Get[[]byte](ctx, tx, `SELECT data FROM upload_chunks WHERE upload = $1 AND start = $2`, id, file.size)
			if err != nil {
				return err
			}
			if _, err := file.disk.Write(chunk); err != nil {
				return err
			}
			file.size += int64(len(chunk))
		}
		return nil
	})
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Find returns the kept files, whoever's they are, that pass a test.
func Find(ctx context.Context, db *sqlx.DB, test func(*File) (bool, error)) (found []ID, err error) {
	if _, err := Prune(ctx, db); err != nil {
		return nil, err
	}
	kept, err := postgres.Select[struct {
		ID    ID
		Actor audit.Actor
	}](ctx, db, `SELECT id, actor FROM uploads`)
	for _, each := range kept {
		file, err := Open(ctx, db, each.Actor, each.ID)
		if fault.Is(err, fault.KindNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		passed, err := test(file)
		if file.Close(); err != nil {
			return nil, err
		}
		if passed {
			found = append(found, each.ID)
		}
	}
	return found, err
}

// Remove removes kept files.
func Remove(ctx context.Context, q postgres.Querier, ids []ID) error {
	_, err := q.ExecContext(ctx, `DELETE FROM uploads WHERE id = ANY ($1)`, postgres.Array(ids))
	return err
}

// Prune removes the expired files, one to a statement, and returns how many.
func Prune(ctx context.Context, q postgres.Querier) (int, error) {
	for total := 0; ; total++ {
		removed, err := postgres.Affected(ctx, q, `
			DELETE FROM uploads WHERE id = (SELECT id FROM uploads WHERE expires_at <= now() LIMIT 1 FOR UPDATE SKIP LOCKED)`)
		if err != nil || removed == 0 {
			return total, err
		}
	}
}
