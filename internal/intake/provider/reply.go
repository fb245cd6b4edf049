package provider

import (
	"net/http"

	"github.com/hookledger/hookledger/internal/value/event"
)

// UsualReplies is embedded by a provider that needs no status of its own.
type UsualReplies struct{}

// Status is the usual one for every outcome.
func (UsualReplies) Status(outcome event.Outcome, _ event.Reason) int { return UsualStatus(outcome) }

// UsualStatus is the HTTP status of an outcome unless a provider needs another.
func UsualStatus(outcome event.Outcome) int {
	switch outcome {
	case event.RejectedSignature:
		return http.StatusUnauthorized
	case event.RejectedWindow:
		return http.StatusForbidden
	case event.RejectedMalformed:
		return http.StatusBadRequest
	default:
		return http.StatusOK
	}
}
