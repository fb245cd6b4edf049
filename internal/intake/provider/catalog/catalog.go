// Package catalog lists the providers. It is the only place that knows them all by name.
package catalog

import (
	"slices"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/provider/stripe"
	"github.com/hookledger/hookledger/internal/intake/provider/telnyx"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/intake/provider/vonage"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
)

var providers = []provider.Provider{
	standard.Provider{},
	twilio.Provider{},
	telnyx.Provider{},
	vonage.Provider{},
	whatsapp.Provider{},
	stripe.Provider{},
}

var byName = func() map[provider.Name]provider.Provider {
	index := make(map[provider.Name]provider.Provider, len(providers))
	for _, listed := range providers {
		index[listed.Traits().Name] = listed
	}
	return index
}()

// All returns every provider that needs no mapping, in the order that pages show them.
func All() []provider.Provider { return slices.Clone(providers) }

// Of returns a source's provider: the one of that name, or the custom one that its mapping describes. It is nil if this version has none.
func Of(name provider.Name, mapping custom.Document) provider.Provider {
	if name != custom.Name {
		return byName[name]
	}
	if saved := custom.Saved(mapping); saved != nil {
		return saved
	}
	return nil
}

// Find returns the provider of that name.
func Find(name provider.Name) (provider.Provider, bool) {
	found, ok := byName[name]
	return found, ok
}
