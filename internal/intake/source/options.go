package source

import (
	"cmp"
	"strconv"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// Options are the settings that can change later. One left out keeps its value, or takes the provider's default.
type Options struct {
	WindowSeconds *int
	Pricing       string
	Livemode      *bool
	// APIKey is for a provider that is read back, and replaces any other.
	APIKey *provider.APIKey
	// Mapping, or the name of a Preset, is for a custom source.
	Mapping custom.Document
	Preset  string
}

// ParseOptions reads options as a form sends them. An empty one is left out.
func ParseOptions(windowSeconds, pricing, livemode string) (Options, error) {
	options := Options{Pricing: pricing}
	if windowSeconds != "" {
		seconds, err := strconv.Atoi(windowSeconds)
		if err != nil {
			return Options{}, fault.Invalid("window_seconds", "must be a whole number, such as 300")
		}
		options.WindowSeconds = &seconds
	}
	livemode, err := query.Choose("livemode", livemode, []string{"true", "false"})
	if livemode != "" {
		options.Livemode = new(livemode == "true")
	}
	return options, err
}

func (o Options) applyTo(source Source) (Source, error) {
	pricing, err := query.Choose("pricing", o.Pricing, []event.Pricing{event.PricingEvent, event.PricingRates})
	if err != nil {
		return Source{}, err
	}
	source.Pricing = cmp.Or(pricing, source.Pricing)
	if o.Livemode != nil {
		source.Livemode = *o.Livemode
	}
	// A provider that signs no time has no window, and the source keeps 0.
	if o.WindowSeconds != nil && source.Format().Traits().Window > 0 {
		if err := provider.CheckWindow("window_seconds", *o.WindowSeconds); err != nil {
			return Source{}, err
		}
		source.WindowSeconds = *o.WindowSeconds
	}
	return source, nil
}
