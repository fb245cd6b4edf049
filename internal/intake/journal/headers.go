package journal

import (
	"encoding/json"
	"net/http"
)

// Headers are those of a request, as they are stored.
type Headers http.Header

// headerCodes abbreviate the names that most requests have, where one has a single value. They are part of the
// storage format, so a code never changes. No header's own name starts in lower case.
var headerCodes = map[string]string{
	"Content-Type": "c", "User-Agent": "u", "Authorization": "a",
	"Webhook-Id": "i", "Webhook-Timestamp": "t", "Webhook-Signature": "s",
	"X-Twilio-Signature": "w", "Telnyx-Signature-Ed25519": "e", "Telnyx-Timestamp": "x", "X-Hub-Signature-256": "h",
}

// MarshalJSON writes the stored form.
func (h Headers) MarshalJSON() ([]byte, error) {
	stored := make(map[string]any, len(h))
	for name, values := range h {
		if code, known := headerCodes[name]; known && len(values) == 1 {
			stored[code] = values[0]
		} else {
			stored[name] = values
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads it.
func (h *Headers) UnmarshalJSON(raw []byte) error {
	var stored map[string]json.RawMessage
	if err := json.Unmarshal(raw, &stored); err != nil {
		return err
	}
	for name, code := range headerCodes {
		if value, coded := stored[code]; coded {
			stored[name] = json.RawMessage("[" + string(value) + "]")
			delete(stored, code)
		}
	}
	*h = make(Headers, len(stored))
	for name, list := range stored {
		var values []string
		if err := json.Unmarshal(list, &values); err != nil {
			return err
		}
		(*h)[name] = values
	}
	return nil
}

// Header is the request's, as it was kept.
func (r Request) Header() http.Header { return http.Header(r.Headers.V) }
