package inbox

import (
	"cmp"
	"slices"

	"github.com/hookledger/hookledger/internal/value/event"
)

// FailedInPart reports a long SMS of which one part failed while another arrived. WhatsApp reports both for a person's two devices.
func (m Message) FailedInPart() bool {
	return (m.Status == event.Delivered || m.Status == event.Read) && m.Channel != event.WhatsApp &&
		slices.ContainsFunc(m.Statuses.V, func(status event.Status) bool { return slices.Contains(event.Failures, status) })
}

// FailureReason says why a message did not arrive whole. It is empty for any other.
func (m Message) FailureReason() event.Failure {
	switch {
	case m.FailedInPart():
		return event.PartlyDelivered
	case m.Status == event.Failed:
		return cmp.Or(m.Failure, event.NotSent)
	case m.Status == event.Undelivered:
		return cmp.Or(m.Failure, event.NotDelivered)
	default:
		return ""
	}
}
