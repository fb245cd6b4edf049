package event

// Failure says why a message did not arrive, in words that belong to no provider.
type Failure string

// The failures. The last three are all that is known where the provider's code tells nothing.
const (
	InvalidNumber Failure = "invalid_number"
	Unreachable   Failure = "unreachable"
	OptedOut      Failure = "opted_out"
	Blocked       Failure = "blocked"
	Expired       Failure = "expired"
	WindowClosed  Failure = "window_closed"

	NotSent         Failure = "not_sent"
	NotDelivered    Failure = "not_delivered"
	PartlyDelivered Failure = "partly_delivered"
)

var failureSentences = map[Failure]string{
	InvalidNumber:   "The recipient’s number is not in use, or cannot take such a message.",
	Unreachable:     "The recipient could not be reached.",
	OptedOut:        "The recipient has opted out.",
	Blocked:         "The message was blocked on its way.",
	Expired:         "The message expired before it could be delivered.",
	WindowClosed:    "The recipient has not written in the last 24 hours, so only a template can be sent.",
	NotSent:         "The message could not be sent.",
	NotDelivered:    "The message was sent, but did not reach the recipient.",
	PartlyDelivered: "Some reports say that the message was delivered, and others that it did not reach the recipient.",
}

// Sentence is fit for a customer.
func (f Failure) Sentence() string { return failureSentences[f] }
