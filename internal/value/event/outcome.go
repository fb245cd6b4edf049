package event

// Outcome is what became of one delivery.
type Outcome string

// The outcomes.
const (
	Accepted          Outcome = "accepted"
	Duplicate         Outcome = "duplicate"
	Conflict          Outcome = "conflict"
	Held              Outcome = "held"
	Dropped           Outcome = "dropped"
	RejectedSignature Outcome = "rejected_signature"
	RejectedWindow    Outcome = "rejected_window"
	RejectedMalformed Outcome = "rejected_malformed"
)

// Outcomes lists every outcome, in the order that pages show them.
var Outcomes = []Outcome{
	Accepted, Duplicate, Conflict, Held, Dropped, RejectedSignature, RejectedWindow, RejectedMalformed,
}

// Refused reports whether the delivery was turned away before it had a key.
func (o Outcome) Refused() bool {
	return o == RejectedSignature || o == RejectedWindow || o == RejectedMalformed
}

// Signal says which key showed a delivery to be a duplicate.
type Signal string

// The signals.
const (
	SignalEventID   Signal = "event_id"
	SignalMessageID Signal = "message_id"
	SignalInboxKey  Signal = "inbox_key"
)

// Reason is the code for why a delivery was held, in conflict, dropped or refused.
type Reason string

// Why an event is held.
const (
	UnknownAccount   Reason = "unknown_account"
	UnknownMessage   Reason = "unknown_message"
	UnknownPayment   Reason = "unknown_payment"
	NoRate           Reason = "no_rate"
	CurrencyMismatch Reason = "currency_mismatch"
	InDoubt          Reason = "in_doubt"
	SourcePaused     Reason = "source_paused"
	ProcessingError  Reason = "processing_error"
)

// HoldReasons lists why an event can be held.
var HoldReasons = []Reason{UnknownAccount, UnknownMessage, UnknownPayment, NoRate, CurrencyMismatch, InDoubt, SourcePaused, ProcessingError}

// Why a delivery is in conflict, dropped or refused.
const (
	EventDiffers    Reason = "event_differs"
	MessageDiffers  Reason = "message_differs"
	PaymentDiffers  Reason = "payment_differs"
	OutsideContract Reason = "outside_contract"
	InvalidField    Reason = "invalid_field"
	Unsigned        Reason = "unsigned"
	BadHeader       Reason = "bad_header"
	NoSecretMatches Reason = "no_secret_matches"
	TooOld          Reason = "too_old"
	TooNew          Reason = "too_new"
)

// Origin says who caused a delivery. Each origin is counted apart.
type Origin string

// The origins.
const (
	OriginProvider       Origin = "provider"
	OriginReplay         Origin = "replay"
	OriginWorker         Origin = "worker"
	OriginReconciliation Origin = "reconciliation"
	OriginSmoke          Origin = "smoke"
)

// Origins lists every origin.
var Origins = []Origin{OriginProvider, OriginReplay, OriginWorker, OriginReconciliation, OriginSmoke}

// State says whether a stored event has been applied.
type State string

// The states.
const (
	StateApplied   State = "applied"
	StateHeld      State = "held"
	StateDismissed State = "dismissed"
)
