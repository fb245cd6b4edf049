package custom

import (
	"embed"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/query"
)

// Preset names a mapping that comes with Hookledger. A source keeps its own copy, so no upgrade changes its keys.
type Preset string

// Presets are in the order that pages show them.
//
// JSON holds no comments, so what is particular to each is noted here:
//   - infobip reads versions 2 and 3 of the SMS API. Unconfirmed: that version 3's messageCount counts parts.
//   - sinch has a window of two days, as its retries last that long and may not be signed afresh.
//   - bandwidth drops RCS suggestion and location responses. Unconfirmed: that it charges a group for each recipient.
//   - vonage-sms bills failures, as Vonage charges for whatever it accepted. Unconfirmed: that each part has its own
//     messageId and repeats client-ref, and that a GET keeps the URL's key.
//   - jasmin takes four errors as queued, because it submits those again. Before 0.10 it dropped a URL's parameters.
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
