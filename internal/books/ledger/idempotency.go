package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
)

// KeyHeader carries an idempotency key, and is the field that its faults name.
const KeyHeader = "Idempotency-Key"

// ErrKeyReused refuses a request that is not the one first made under its key.
var ErrKeyReused = fault.Invalid(KeyHeader, "was used for a different request; send a new key")

// Request is who asks for a money action, and under which idempotency key.
type Request struct {
	Actor audit.Actor
	// Caller is the ID of the user or API key. Each has keys of its own.
	Caller string
	Key    string
}

// Receipt answers a money action.
type Receipt struct {
	// Row is the entry as it stood when it was posted.
	Row
	// Repeated is set where the request had been carried out already, and nothing moved this time.
	Repeated bool
}

// once runs post unless the key has an answer. The key and the entry commit
// together, so a refused request leaves its key free. asked is what must be the same in a repeat.
func (r Request) once(ctx context.Context, db *sqlx.DB, asked []string, post func(*postgres.Tx) (ident.Entry, error)) (Receipt, error) {
	if err := text.CheckID(KeyHeader, r.Key); err != nil {
		return Receipt{}, err
	}
	fingerprint := sha256.Sum256([]byte(strings.Join(asked, "\x00")))
	var receipt Receipt
	err := postgres.InTx(ctx, db, "posting "+asked[0]+" for "+asked[1], func(tx *postgres.Tx) error {
		// A simultaneous copy waits here, before any account is locked, until the first has ended.
		claimed, err := postgres.Affected(ctx, tx,
			`INSERT INTO idempotency_keys (caller, key, fingerprint) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			r.Caller, r.Key, fingerprint[:])
		if err != nil {
			return err
		}
		if claimed == 0 {
			receipt, err = r.firstAnswer(ctx, tx, fingerprint[:])
			return err
		}
		id, err := post(tx)
		if err != nil {
			return err
		}
		if receipt.Row, err = Get(ctx, tx, id); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE idempotency_keys SET answer = $3 WHERE caller = $1 AND key = $2`,
			r.Caller, r.Key, postgres.JSON[Row]{V: receipt.Row})
		return err
	})
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}

func (r Request) firstAnswer(ctx context.Context, tx *postgres.Tx, fingerprint []byte) (Receipt, error) {
	first, err := postgres.Get[struct {
		Fingerprint []byte
		Answer      postgres.JSON[Row]
	}](ctx, tx, `SELECT fingerprint, answer FROM idempotency_keys WHERE caller = $1 AND key = $2`, r.Caller, r.Key)
	if err != nil {
		return Receipt{}, err
	}
	if !bytes.Equal(first.Fingerprint, fingerprint) {
		return Receipt{}, ErrKeyReused
	}
	return Receipt{Row: first.Answer.V, Repeated: true}, nil
}
