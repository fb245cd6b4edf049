package source

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

// ReadsBack reports whether the provider's messages can be read back, given an API key.
func (s Source) ReadsBack() bool {
	_, can := s.Format().(provider.ReadBacker)
	return can
}

// saveAPIKey always takes the secret anew, so that nobody can send a stored one to another URL.
func saveAPIKey(ctx context.Context, tx *postgres.Tx, box *secret.Box, actor audit.Actor, of Source, key provider.APIKey) error {
	reader, can := of.Format().(provider.ReadBacker)
	if !can {
		return fault.Invalid("readback", "is not for a %s source", of.Format().Traits().Title)
	}
	key = provider.APIKey{Account: strings.TrimSpace(key.Account), Key: strings.TrimSpace(key.Key), Secret: trim(key.Secret), URL: strings.TrimRight(strings.TrimSpace(key.URL), "/")}
	if err := cmp.Or(text.CheckID("account_sid", key.Account), text.CheckID("api_key", key.Key), reader.CheckAPIKey(key), checkAPIURL(key.URL)); err != nil {
		return err
	}
	if key.Secret == "" || len(key.Secret) > text.MaxIDBytes {
		return fault.Invalid("api_secret", "is required, and at most %d bytes long", text.MaxIDBytes)
	}
	if _, err := tx.ExecContext(ctx, `
		INSERT INTO readback_keys (source, account, key, sealed, url) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (source) DO UPDATE SET
			account = excluded.account, key = excluded.key, sealed = excluded.sealed, url = excluded.url, saved_at = now()`,
		of.Name, key.Account, key.Key, box.Seal(key.Secret, apiKeyOwner(of.Name)), key.URL); err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor, "source.readback_key", of.Name.String(), strings.TrimSpace(key.Key+" of "+key.Account+" "+key.URL))
}

func apiKeyOwner(name ident.Source) string { return "readback:" + name.String() }

func checkAPIURL(written string) error {
	parsed, err := url.Parse(written)
	switch {
	case written == "":
		return nil
	case err != nil || text.CheckID("api_url", written) != nil || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(written, "?# "):
		return fault.Invalid("api_url", "must be a URL such as https://api.dublin.ie1.twilio.com, with no query")
	case parsed.Scheme != "https" && (parsed.Scheme != "http" || !LocalOnly(written)):
		return fault.Invalid("api_url", "must start with https://; http is for this machine only")
	}
	return nil
}

// RemoveAPIKey ends a source's read-back.
func RemoveAPIKey(ctx context.Context, db *sqlx.DB, actor audit.Actor, name ident.Source) error {
	return postgres.InTx(ctx, db, "removing the API key of source "+name.String(), func(tx *postgres.Tx) error {
		key, err := postgres.Find[string](ctx, tx, "read-back key for the source", `DELETE FROM readback_keys WHERE source = $1 RETURNING key`, name)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "source.readback_key_remove", name.String(), key)
	})
}

// APIKey returns a source's, in the clear.
func APIKey(ctx context.Context, q postgres.Querier, box *secret.Box, name ident.Source) (provider.APIKey, error) {
	stored, err := postgres.Find[struct {
		provider.APIKey
		Sealed []byte
	}](ctx, q, "read-back key for the source", `SELECT account, key, url, sealed FROM readback_keys WHERE source = $1`, name)
	if err == nil {
		stored.Secret, err = box.Open(stored.Sealed, apiKeyOwner(name))
	}
	return stored.APIKey, err
}
