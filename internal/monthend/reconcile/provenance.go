package reconcile

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// provenance checks by its IDs that a log belongs to the chosen source.
// Under the wrong source, its messages would look lost and be billed a second time.
type provenance struct {
	rows, own int
	elsewhere map[event.Namespace]int
	shaped    map[provider.Name]int
}

func newProvenance() provenance {
	return provenance{elsewhere: map[event.Namespace]int{}, shaped: map[provider.Name]int{}}
}

func (p *provenance) add(from source.Source, id string, found rules.Finding) {
	p.rows++
	switch {
	case found.Namespace != "" && found.Namespace != from.Namespace:
		p.elsewhere[found.Namespace]++
	case found.Known:
		p.own++
	}
	for _, traits := range withKnownIDs {
		if traits.Messaging.IDs.MatchString(id) {
			p.shaped[traits.Name]++
		}
	}
}

var withKnownIDs = func() (all []provider.Traits) {
	for _, format := range catalog.All() {
		if traits := format.Traits(); traits.Messaging.IDs != nil {
			all = append(all, traits)
		}
	}
	return all
}()

func (p *provenance) check(ctx context.Context, q postgres.Querier, from source.Source) error {
	sources, err := source.All(ctx, q)
	if err != nil {
		return err
	}
	for _, other := range sources {
		if known := p.elsewhere[other.Namespace]; known > p.own {
			return fault.Invalid("source", "is %s, but %d of the file's IDs are known under %s and %d under this one; compare it under %[3]s",
				from.Name, known, other.Name, p.own)
		}
	}
	if p.own > 0 || p.rows == 0 {
		return nil
	}
	chosen := from.Format().Traits()
	for _, traits := range withKnownIDs {
		if traits.Name == chosen.Name || p.shaped[traits.Name] <= p.rows/2 {
			continue
		}
		if i := slices.IndexFunc(sources, func(other source.Source) bool { return other.Provider == traits.Name }); i >= 0 {
			return fault.Invalid("source", "is %s, but the file has %s's IDs; compare it under %s", from.Name, traits.Title, sources[i].Name)
		}
		// A sender of our own format may pass on any provider's IDs.
		if chosen.OwnSecret {
			return fault.Invalid("file", "has %s's IDs, so it is not a log of %s", traits.Title, chosen.Title)
		}
	}
	if chosen.Messaging.KnownLog && p.shaped[chosen.Name] == 0 {
		return fault.Invalid("file", "has none of %s's IDs, so it is not a log of %[1]s", chosen.Title)
	}
	return nil
}
