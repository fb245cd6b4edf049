package auth

import (
	"context"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

// KeyID names an API key. It is not the key itself.
type KeyID = ident.ID[keyKind]

type keyKind struct{}

func (keyKind) Prefix() string { return "key_" }

const (
	// keyPrefix lets a secret scanner recognise a leaked key.
	keyPrefix  = "hlk_"
	hintLength = 4
)

// Key describes an API key.
type Key struct {
	ID   KeyID  `db:"id"`
	Name string `db:"name"`
	// Hint is the key's last characters.
	Hint     string        `db:"hint"`
	Roles    Roles         `db:"roles"`
	Account  ident.Account `db:"account"`
	Disabled bool          `db:"disabled"`
	// UsedAt is right to within a minute.
	UsedAt    *time.Time `db:"used_at"`
	CreatedAt time.Time  `db:"created_at"`
}

var selectKeys = postgres.SelectFrom[Key]("api_keys")

// NewKey is what a key is made from. Names may repeat, so that a key can overlap with its successor.
type NewKey struct {
	Name  string
	Roles Roles
	// Account is required with the customer role, and optional with sender.
	Account ident.Account
}

func (k Key) terms() NewKey { return NewKey{k.Name, k.Roles, k.Account} }

func (k NewKey) String() string {
	return strings.TrimSpace(k.Name + ": " + k.Roles.String() + " " + string(k.Account))
}

// explain turns a missing account into a fault that the caller can fix.
func (k NewKey) explain(err error) error {
	if postgres.Violates(err, "api_keys_account") {
		return fault.Invalid("account", "%.80q does not exist", string(k.Account))
	}
	return err
}

func (k NewKey) checked() (NewKey, error) {
	k.Name = strings.TrimSpace(k.Name)
	if err := text.CheckID("name", k.Name); err != nil {
		return k, err
	}
	var err error
	k.Roles, err = k.Roles.within(KeyRoles)
	switch customer, sender := k.Roles.Has(Customer), k.Roles.Has(Sender); {
	case err != nil:
		return k, err
	case (customer || sender) && len(k.Roles) > 1:
		return k, fault.Invalid("role", "cannot join %s with another role", k.Roles[len(k.Roles)-1])
	case customer, sender && k.Account != "":
		return k, text.CheckID("account", string(k.Account))
	case k.Account != "":
		return k, fault.Invalid("account", "goes with the customer or sender role only; a staff key sees every account")
	}
	return k, nil
}

// CreateKey returns the key's record and the key itself, which cannot be read again.
func CreateKey(ctx context.Context, db *sqlx.DB, actor audit.Actor, input NewKey) (Key, secret.Text, error) {
	input, err := input.checked()
	if err != nil {
		return Key{}, "", err
	}
	var key Key
	token := newToken(keyPrefix)
	err = postgres.InTx(ctx, db, "creating an API key", func(tx *postgres.Tx) error {
		key, err = postgres.Get[Key](ctx, tx, `
			INSERT INTO api_keys (id, name, token_hash, hint, roles, account) VALUES ($1, $2, $3, $4, $5, $6)
			RETURNING `+postgres.Columns[Key](),
			ident.New[KeyID](), input.Name, digest(token), token.Reveal()[len(token)-hintLength:], input.Roles, input.Account)
		if err != nil {
			return input.explain(err)
		}
		return audit.Record(ctx, tx, actor, "key.create", string(key.ID), input.String())
	})
	if err != nil {
		return Key{}, "", err
	}
	return key, token, nil
}

// Keys lists every key, newest first and the disabled last.
func Keys(ctx context.Context, q postgres.Querier) ([]Key, error) {
	return postgres.Select[Key](ctx, q, selectKeys+`ORDER BY disabled, id DESC`)
}

// FindKey returns one key.
func FindKey(ctx context.Context, q postgres.Querier, id KeyID) (Key, error) {
	return postgres.Find[Key](ctx, q, "API key", selectKeys+`WHERE id = $1`, id)
}

// ByKey returns the key's caller, or ErrUnauthenticated. It notes the use at
// most once a minute, so that a busy key's requests do not queue on its row.
func ByKey(ctx context.Context, q postgres.Querier, token secret.Text) (Caller, error) {
	return callerOf(ctx, q, token, `
		WITH used AS (
			UPDATE api_keys SET used_at = now()
			WHERE token_hash = $1 AND NOT disabled AND (used_at IS NULL OR used_at NOT BETWEEN now() - interval '1 minute' AND now() + interval '1 minute')
		)
		SELECT id, 'key:' || name AS actor, roles, account FROM api_keys WHERE token_hash = $1 AND NOT disabled`)
}
