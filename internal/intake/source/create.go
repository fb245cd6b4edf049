package source

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// A name goes into a URL unescaped. It has no colon, which keeps sandbox namespaces apart.
var nameShape = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Draft is a new source as a person typed it.
type Draft struct {
	Name, Provider, Namespace string
	// Secret may be left out. We then make one where the sender takes ours; otherwise it is added later.
	Secret secret.Text
	// HandshakeToken is made too, for a provider that proves the endpoint with a GET.
	HandshakeToken secret.Text
	Options
}

// Created is a new source, with the secrets that we made for it. They are shown this once.
type Created struct {
	Source
	Secret, HandshakeToken secret.Text
}

// Create adds a source.
func Create(ctx context.Context, db *sqlx.DB, box *secret.Box, actor audit.Actor, draft Draft) (Created, error) {
	checked, err := draft.check()
	if err != nil {
		return Created{}, err
	}
	var created Created
	format := checked.Format()
	signing, token := trim(draft.Secret), trim(draft.HandshakeToken)
	if signing == "" && !format.Traits().OwnSecret {
		created.Secret = format.NewKey().Verifying
		signing = created.Secret
	}
	if checked.Handshakes() && token == "" {
		created.HandshakeToken = secret.Text(rand.Text())
		token = created.HandshakeToken
	}
	err = postgres.InTx(ctx, db, "creating a source", func(tx *postgres.Tx) error {
		created.Source, err = postgres.Get[Source](ctx, tx, `
			INSERT INTO sources (name, provider, namespace, window_seconds, pricing, livemode, mapping)
			VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING `+postgres.Columns[Source](),
			checked.Name, checked.Provider, checked.Namespace, checked.WindowSeconds, checked.Pricing, checked.Livemode, checked.Mapping)
		if postgres.Violates(err, "sources_pkey") {
			return fault.Conflict("the source %q exists already", checked.Name)
		} else if err != nil {
			return err
		}
		for field, first := range map[string]Secret{"secret": {Purpose: Signing, Text: signing}, "handshake_token": {Purpose: Handshake, Text: token}} {
			if first.Text == "" {
				continue
			}
			if _, err := insertSecret(ctx, tx, box, checked, field, first); err != nil {
				return err
			}
		}
		err = audit.Record(ctx, tx, actor, "source.create", checked.Name.String(), checked.describe())
		if err == nil && checked.IsCustom() {
			err = saveRevision(ctx, tx, actor, "", checked)
		}
		if err != nil || draft.APIKey == nil {
			return err
		}
		return saveAPIKey(ctx, tx, box, actor, checked, *draft.APIKey)
	})
	return created, err
}

func (d Draft) check() (Source, error) {
	name := strings.TrimSpace(d.Name)
	if err := checkName("name", name); err != nil {
		return Source{}, err
	}
	var names []provider.Name
	for _, format := range catalog.All() {
		names = append(names, format.Traits().Name)
	}
	chosen, err := query.Choose("provider", d.Provider, append(names, custom.Name))
	if err != nil {
		return Source{}, err
	}
	if chosen == "" {
		return Source{}, fault.Invalid("provider", "is required")
	}
	checked, err := d.mapped(Source{Name: ident.Source(name), Provider: chosen, Livemode: true})
	if err != nil {
		return Source{}, err
	}
	traits := checked.Format().Traits()
	checked.Pricing, checked.WindowSeconds = cmp.Or(traits.Pricing, event.PricingEvent), int(traits.Window.Seconds())

	namespace := name
	if traits.GlobalIDs {
		namespace = string(traits.Name)
	}
	namespace = cmp.Or(strings.TrimSpace(d.Namespace), namespace)
	if err := checkName("namespace", namespace); err != nil {
		return Source{}, err
	}
	checked.Namespace = event.Namespace(namespace)
	return d.applyTo(checked)
}

func checkName(field, name string) error {
	if !nameShape.MatchString(name) {
		return fault.Invalid(field, "must be 1 to 64 letters, digits, dots, dashes or underscores, starting with a letter or digit")
	}
	return nil
}

func (s Source) describe() string {
	return fmt.Sprintf("provider %s, namespace %s, window %d s, pricing %s, livemode %t",
		s.Provider, s.Namespace, s.WindowSeconds, s.Pricing, s.Livemode)
}
