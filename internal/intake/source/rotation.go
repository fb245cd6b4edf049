package source

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Rotation adds a secret beside the others.
type Rotation struct {
	// Purpose is Signing unless it says Handshake.
	Purpose Purpose
	// Secret may be left out where the sender takes ours.
	Secret secret.Text
	// Overlap, if set, is how long the other secrets stay valid.
	Overlap *time.Duration
}

// ParseOverlap reads how long the other secrets stay valid in a rotation.
func ParseOverlap(text string) (*time.Duration, error) {
	overlap, err := time.ParseDuration(text)
	if err != nil {
		return nil, fault.Invalid("overlap", "must be a length of time, such as 24h")
	}
	return &overlap, nil
}

// AddSecret stores a secret. The result's Text is set only if we made it.
func AddSecret(ctx context.Context, db *sqlx.DB, box *secret.Box, actor audit.Actor, name ident.Source, rotation Rotation) (Secret, error) {
	if rotation.Overlap != nil && (*rotation.Overlap < 0 || *rotation.Overlap > maxOverlap) {
		return Secret{}, fault.Invalid("overlap", "must be from 0 to 30 days")
	}
	added := Secret{Purpose: Signing, Text: trim(rotation.Secret)}
	if rotation.Purpose == Handshake {
		added.Purpose = Handshake
	}
	given := added.Text != ""
	err := changeSecrets(ctx, db, name, func(tx *postgres.Tx, current Source) (err error) {
		if !given {
			if current.Format().Traits().OwnSecret {
				return fault.Invalid("secret", "is required")
			}
			added.Text = current.Format().NewKey().Verifying
		}
		detail, err := makeRoom(ctx, tx, name, added.Purpose, rotation.Overlap)
		if err != nil {
			return err
		}
		if added, err = insertSecret(ctx, tx, box, current, "secret", added); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "secret.add", name.String(), added.ID.String()+detail)
	})
	if given {
		added.Text = ""
	}
	return added, err
}

// NewHandshakeToken makes a verify token, and ends the earlier ones. The provider
// sends it only when the URL is saved, so no overlap is needed.
func NewHandshakeToken(ctx context.Context, db *sqlx.DB, box *secret.Box, actor audit.Actor, name ident.Source) (secret.Text, error) {
	token := secret.Text(rand.Text())
	if _, err := AddSecret(ctx, db, box, actor, name, Rotation{Purpose: Handshake, Secret: token, Overlap: new(time.Duration)}); err != nil {
		return "", err
	}
	return token, nil
}

// makeRoom starts the overlap of the active secrets, and returns what the audit log should say of it.
func makeRoom(ctx context.Context, tx *postgres.Tx, name ident.Source, purpose Purpose, overlap *time.Duration) (string, error) {
	const active = `source = $1 AND purpose = $2 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())`
	count, err := postgres.Get[int](ctx, tx, `SELECT count(*) FROM source_secrets WHERE `+active, name, purpose)
	if err == nil && count >= maxActiveSecrets {
		err = fault.Conflict("the source %s has %d active secrets, which is the limit; revoke one first", name, count)
	}
	if err != nil || overlap == nil {
		return "", err
	}
	_, err = tx.ExecContext(ctx,
		`UPDATE source_secrets SET expires_at = least(expires_at, now() + make_interval(secs => $3)) WHERE `+active,
		name, purpose, overlap.Seconds())
	return fmt.Sprintf("; the others expire in %s", overlap), err
}

// RevokeSecret ends a secret at once, for replays too.
func RevokeSecret(ctx context.Context, db *sqlx.DB, actor audit.Actor, name ident.Source, id SecretID) error {
	return changeSecrets(ctx, db, name, func(tx *postgres.Tx, _ Source) error {
		found, err := postgres.Find[Secret](ctx, tx, "secret", selectSecrets+`WHERE id = $1`, id)
		switch {
		case err != nil:
			return err
		case found.Source != name:
			return fault.NotFound("the source %s has no secret %s", name, id)
		case found.RevokedAt != nil:
			return fault.Conflict("the secret %s is revoked already", id)
		}
		if _, err := tx.ExecContext(ctx, `UPDATE source_secrets SET revoked_at = now(), sealed = '' WHERE id = $1`, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "secret.revoke", name.String(), id.String())
	})
}

func changeSecrets(ctx context.Context, db *sqlx.DB, name ident.Source, change func(*postgres.Tx, Source) error) error {
	return postgres.InTx(ctx, db, "changing the secrets of source "+name.String(), func(tx *postgres.Tx) error {
		current, err := revise(ctx, tx, name)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE sources SET settings_changed_at = now() WHERE name = $1`, name); err != nil {
			return err
		}
		return change(tx, current)
	})
}
