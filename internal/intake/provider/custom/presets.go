package custom

import (
	"embed"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/query"
)

// Preset names a mapping that comes with Hookledger. A source keeps its own copy, so no upgrade changes its keys.
type Preset string

// Presets are in the order that pages show them.
var Presets = []Preset{"infobip", "sinch", "bandwidth", "vonage-sms", "jasmin", "kannel"}

//go:embed presets/*.json
var presetFiles embed.FS

// Blank is where a mapping of one's own starts.
const Blank Document = `{"auth": {"kind": "token", "query": "key"}, "format": "json"}`

// FindPreset takes a name in any letter case, and with an underscore for its dash.
func FindPreset(name string) (*Provider, error) {
	preset, err := query.Choose("preset", strings.ReplaceAll(strings.ToLower(name), "_", "-"), Presets)
	if err != nil {
		return nil, err
	}
	return preset.Provider(), nil
}

// Provider is nil unless the preset is one of Presets.
func (p Preset) Provider() *Provider {
	document, _ := presetFiles.ReadFile("presets/" + string(p) + ".json")
	return Saved(Document(document))
}
