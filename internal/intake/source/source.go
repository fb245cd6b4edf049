// Package source stores the webhook endpoints. A source named "main" receives at /webhooks/main,
// and has a provider, secrets and a replay window. Staff create, change and pause it through this package.
package source

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Source is one webhook endpoint.
type Source struct {
	Name      ident.Source    `db:"name"`
	Provider  provider.Name   `db:"provider"`
	Namespace event.Namespace `db:"namespace"`
	// WindowSeconds is 0 where the provider signs no time.
	WindowSeconds int           `db:"window_seconds"`
	Pricing       event.Pricing `db:"pricing"`
	Livemode      bool          `db:"livemode"`
	Paused        bool          `db:"paused"`
	PauseReason   string        `db:"pause_reason"`
	// Mapping is a custom source's.
	Mapping custom.Document `db:"mapping"`
	// Revision rises with every change to the source or its secrets.
	Revision int64 `db:"revision"`
	// SettingsChangedAt moves only with changes that outdate a smoke run.
	SettingsChangedAt time.Time `db:"settings_changed_at"`
	CreatedAt         time.Time `db:"created_at"`
}

// Format is the source's provider.
func (s Source) Format() provider.Provider { return catalog.Of(s.Provider, s.Mapping) }

// Settings is what the provider needs to read this source's payloads.
func (s Source) Settings() provider.Settings { return provider.Settings{Livemode: s.Livemode} }

// Window is how far a signed time may be from the time of arrival.
func (s Source) Window() time.Duration { return time.Duration(s.WindowSeconds) * time.Second }

// Endpoint is the URL that the provider calls and signs.
func (s Source) Endpoint(publicURL string) string {
	return strings.TrimRight(publicURL, "/") + "/webhooks/" + s.Name.String()
}

var selectSources = postgres.SelectFrom[Source]("sources")

// Get returns one source.
func Get(ctx context.Context, q postgres.Querier, name ident.Source) (Source, error) {
	found, err := postgres.Find[Source](ctx, q, "source", selectSources+`WHERE name = $1`, name)
	if err == nil && found.Format() == nil {
		return Source{}, fmt.Errorf("source %s needs the provider %q, which this version lacks", name, found.Provider)
	}
	return found, err
}

// All returns every source, by name.
func All(ctx context.Context, q postgres.Querier) ([]Source, error) {
	return postgres.Select[Source](ctx, q, selectSources+`ORDER BY name`)
}
