package ledger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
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
	// keyOptional is set where a reference or a payment already prevents a repeat.
	keyOptional bool
}

// Receipt answers a money action.
type Receipt struct {
	// Row is the entry as it was when it was posted.
	Row
	// Repeated is set where the request had been carried out already, and nothing moved this time.
	Repeated bool
}

// once runs post unless the key has an answer. The key and the entry commit
// together, so a refused request leaves its key free. asked is what must be the same in a repeat.
func (r Request) once(ctx context.Context, db *sqlx.DB, asked []string, post func(*postgres.Tx) (id ident.Entry, repeated bool, err error)) (Receipt, error) {
	if r.Key == "" && r.keyOptional {
		r.Key = rand.Text()
	}
	if err := text.CheckID(KeyHeader, r.Key); err != nil {
		return Receipt{}, err
	}
	fingerprint := sha256.Sum256([]byte(strings.Join(asked, "\x00")))
	var receipt Receipt
	err := postgres.InTx(ctx, db, "posting "+asked[0]+" for "+asked[1], func(tx *postgres.Tx) error {
		answered, err := r.claim(ctx, tx, fingerprint[:])
		if err != nil || answered != nil {
			receipt = Receipt{Row: *cmp.Or(answered, &Row{}), Repeated: true}
			return err
		}
		var id ident.Entry
		if id, receipt.Repeated, err = post(tx); err != nil {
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

// claim takes the key, and returns its answer if it has one. The same request under the same key from an
// API key that has been disabled since is a retry across a rotation, and has that one's answer.
func (r Request) claim(ctx context.Context, tx *postgres.Tx, fingerprint []byte) (*Row, error) {
	// A simultaneous copy waits here, before any account is locked, until the first has ended.
	if _, err := tx.ExecContext(ctx, `
		INSERT INTO idempotency_keys (caller, key, fingerprint, answer) VALUES ($1, $2::text, $3, (
			SELECT answer FROM idempotency_keys WHERE caller IN (SELECT id FROM api_keys WHERE disabled) AND key = $2 AND fingerprint = $3 LIMIT 1))
		ON CONFLICT DO NOTHING`, r.Caller, r.Key, fingerprint); err != nil {
		return nil, err
	}
	first, err := postgres.Get[struct {
		Fingerprint []byte
		Answer      postgres.JSON[*Row]
	}](ctx, tx, `SELECT fingerprint, answer FROM idempotency_keys WHERE caller = $1 AND key = $2`, r.Caller, r.Key)
	if err == nil && !bytes.Equal(first.Fingerprint, fingerprint) {
		return nil, ErrKeyReused
	}
	return first.Answer.V, err
}
