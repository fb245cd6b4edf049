// Package once makes form submissions idempotent. The first one acts, and a repeat gets its stored reply.
package once

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const (
	// Longer than a session, so that a form cannot be sent again after its record has expired.
	lifetime = 24 * time.Hour
	// Without a token, only timing separates a double click from a deliberate second submission.
	tokenlessLifetime = 5 * time.Second
	// Most proxies give up on a request after a minute.
	awaitTimeout = 50 * time.Second
	pollInterval = 50 * time.Millisecond
)

// ErrUnfinished answers a repeat whose first sending has no reply yet.
var ErrUnfinished = fault.Conflict("this form was sent already, and is still being carried out or was cut off; " +
	"reload this page for its result, and check whether it took effect before you fill it in again")

// Reply is what the first sending was answered with.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Form is one form as it was sent.
type Form struct {
	key [sha256.Size]byte
	// The reply may hold a secret. Its box is made from the form, which the database never sees.
	box       *secret.Box
	user      string
	tokenless bool
}

// Of identifies a form by a digest of all that it sent, which must include something that cannot be guessed.
func Of(digest []byte, user string, tokenless bool) (Form, error) {
	box, err := secret.NewBox(secret.Text(base64.StdEncoding.EncodeToString(digest)))
	return Form{key: sha256.Sum256(digest), box: box, user: user, tokenless: tokenless}, err
}

// Claim returns nil to the first who sends the form, who must then Finish or Release it. A repeat waits for that, and gets the reply.
func (f Form) Claim(ctx context.Context, q postgres.Querier) (*Reply, error) {
	kept, lastOf := lifetime, ""
	if f.tokenless {
		kept, lastOf = tokenlessLifetime, f.user
	}
	if _, err := q.ExecContext(ctx, `DELETE FROM sent_forms WHERE expires_at < now() OR (last_of = $2 AND key <> $1)`, f.key[:], f.user); err != nil {
		return nil, err
	}
	for {
		claimed, err := postgres.Affected(ctx, q, `
			INSERT INTO sent_forms (key, last_of, expires_at) VALUES ($1, nullif($2, ''), now() + make_interval(secs => $3)) ON CONFLICT DO NOTHING`,
			f.key[:], lastOf, kept.Seconds())
		if err != nil || claimed > 0 {
			return nil, err
		}
		if reply, err := f.Await(ctx, q); reply != nil || err != nil {
			return reply, err
		}
	}
}

// Await returns the form's reply, or nil if it was never sent or has been released.
func (f Form) Await(ctx context.Context, q postgres.Querier) (*Reply, error) {
	for deadline := time.Now().Add(awaitTimeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		sealed, err := postgres.Select[[]byte](ctx, q, `SELECT reply FROM sent_forms WHERE key = $1`, f.key[:])
		if err != nil || len(sealed) == 0 {
			return nil, err
		}
		if sealed[0] == nil {
			continue
		}
		opened, err := f.box.Open(sealed[0], "")
		if err != nil {
			return nil, err
		}
		var reply Reply
		return &reply, json.Unmarshal([]byte(opened), &reply)
	}
	return nil, ErrUnfinished
}

// Finish keeps the reply.
func (f Form) Finish(ctx context.Context, q postgres.Querier, reply Reply) error {
	encoded, err := json.Marshal(reply)
	if err == nil {
		_, err = q.ExecContext(ctx, `UPDATE sent_forms SET reply = $2 WHERE key = $1`, f.key[:], f.box.Seal(secret.Text(encoded), ""))
	}
	return err
}

// Release lets a form that was refused be sent again.
func (f Form) Release(ctx context.Context, q postgres.Querier) error {
	_, err := q.ExecContext(ctx, `DELETE FROM sent_forms WHERE key = $1`, f.key[:])
	return err
}
