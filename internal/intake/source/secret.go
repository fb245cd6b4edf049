package source

import (
	"context"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	// Each active secret is tried on every forged request.
	maxActiveSecrets = 10
	// Several times the longest that a provider issues.
	maxSecretBytes = 1024
	maxOverlap     = 30 * 24 * time.Hour
)

// SecretID names a stored secret.
type SecretID = ident.ID[secretKind]

type secretKind struct{}

func (secretKind) Prefix() string { return "sec_" }

// Purpose says what a secret proves.
type Purpose string

// The purposes.
const (
	Signing   Purpose = "signing"
	Handshake Purpose = "handshake"
	Smoke     Purpose = "smoke"
)

// Secret is one of a source's secrets. Only Keys fills in its Text.
type Secret struct {
	ID        SecretID      `db:"id"`
	Source    ident.Source  `db:"source"`
	Purpose   Purpose       `db:"purpose"`
	Sealed    []byte        `db:"sealed"`
	Sandbox   ident.Account `db:"sandbox"`
	CreatedAt time.Time     `db:"created_at"`
	ExpiresAt *time.Time    `db:"expires_at"`
	RevokedAt *time.Time    `db:"revoked_at"`
	Text      secret.Text   `db:"-"`
}

// Active reports whether the secret is neither revoked nor expired.
func (s Secret) Active(now time.Time) bool {
	return s.RevokedAt == nil && (s.ExpiresAt == nil || s.ExpiresAt.After(now))
}

// ValidAt reports whether the secret existed and was active at an earlier time, and has not been revoked since.
func (s Secret) ValidAt(then time.Time) bool { return s.Active(then) && !s.CreatedAt.After(then) }

var selectSecrets = postgres.SelectFrom[Secret]("source_secrets")

// Secrets lists a source's own secrets, newest first, without their text.
func Secrets(ctx context.Context, q postgres.Querier, name ident.Source) ([]Secret, error) {
	return postgres.Select[Secret](ctx, q,
		selectSecrets+`WHERE source = $1 AND purpose <> 'smoke' ORDER BY id DESC`, name)
}

// Keys opens the secrets that have been active at some time since the one given, newest first.
func Keys(ctx context.Context, q postgres.Querier, box *secret.Box, name ident.Source, since time.Time) ([]Secret, error) {
	keys, err := postgres.Select[Secret](ctx, q, selectSecrets+`
		WHERE source = $1 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2) ORDER BY id DESC`, name, since)
	for i := 0; i < len(keys) && err == nil; i++ {
		keys[i].Text, err = box.Open(keys[i].Sealed, keys[i].ID.String())
	}
	return keys, err
}

// Prove records that a real request has passed under the secrets. It waits for nobody who is doing the same.
func Prove(ctx context.Context, q postgres.Querier, ids ...SecretID) error {
	_, err := q.ExecContext(ctx, `
		UPDATE source_secrets SET proved_at = clock_timestamp()
		WHERE id IN (SELECT id FROM source_secrets WHERE id = ANY ($1) FOR UPDATE SKIP LOCKED)`, postgres.Array(ids))
	return err
}

// CheckBox fails if the stored secrets were sealed under another key.
func CheckBox(ctx context.Context, q postgres.Querier, box *secret.Box) error {
	sample, err := postgres.Select[Secret](ctx, q, selectSecrets+`WHERE revoked_at IS NULL LIMIT 1`)
	if err == nil && len(sample) > 0 {
		_, err = box.Open(sample[0].Sealed, sample[0].ID.String())
	}
	return err
}

// AddSmokeKey lets a smoke run sign for a short time. Whatever the key signs is forced into the sandbox.
func AddSmokeKey(ctx context.Context, tx *postgres.Tx, box *secret.Box, name ident.Source, verifying secret.Text, sandbox ident.Account, expiresAt time.Time) error {
	current, err := revise(ctx, tx, name)
	if err == nil {
		_, err = insertSecret(ctx, tx, box, current, "secret", Secret{Purpose: Smoke, Text: verifying, Sandbox: sandbox, ExpiresAt: &expiresAt})
	}
	return err
}

func insertSecret(ctx context.Context, tx *postgres.Tx, box *secret.Box, owner Source, field string, draft Secret) (Secret, error) {
	if err := draft.check(field, owner); err != nil {
		return Secret{}, err
	}
	id := ident.New[SecretID]()
	stored, err := postgres.Get[Secret](ctx, tx, `
		INSERT INTO source_secrets (id, source, purpose, sealed, sandbox, expires_at) VALUES ($1, $2, $3, $4, $5, $6) RETURNING `+postgres.Columns[Secret](),
		id, owner.Name, draft.Purpose, box.Seal(draft.Text, id.String()), draft.Sandbox, draft.ExpiresAt)
	stored.Text = draft.Text
	return stored, err
}

// check blames the field in which the secret was given.
func (s Secret) check(field string, owner Source) error {
	if s.Purpose == Handshake {
		if !owner.Handshakes() {
			return fault.Invalid(field, "cannot be used: %s makes no handshake", owner.Format().Traits().Title)
		}
		return text.CheckID(field, s.Text.Reveal())
	}
	if len(s.Text) > maxSecretBytes {
		return fault.Invalid(field, "is %d bytes long; the limit is %d", len(s.Text), maxSecretBytes)
	}
	return owner.Format().CheckSecret(s.Text)
}

// trim drops the spaces that come with a pasted secret.
func trim(pasted secret.Text) secret.Text { return secret.Text(strings.TrimSpace(pasted.Reveal())) }
