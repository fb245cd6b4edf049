package event

import (
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/value/address"
)

// Status is how far a message has come. It only rises. Billing is tracked separately.
type Status string

// The statuses.
const (
	Queued      Status = "queued"
	Sent        Status = "sent"
	Failed      Status = "failed"
	Undelivered Status = "undelivered"
	Delivered   Status = "delivered"
	Read        Status = "read"
	Received    Status = "received"
)

// Statuses lists the outbound statuses in rising order, then the inbound one.
var Statuses = []Status{Queued, Sent, Failed, Undelivered, Delivered, Read, Received}

// Failures are the statuses of a message that did not arrive.
var Failures = []Status{Failed, Undelivered}

// Above reports whether s outranks other.
func (s Status) Above(other Status) bool {
	return slices.Index(Statuses, s) > slices.Index(Statuses, other)
}

// Direction follows from the status: only an inbound message is received.
func (s Status) Direction() Direction {
	if s == Received {
		return Inbound
	}
	return Outbound
}

// Direction is inbound (MO) or outbound (MT).
type Direction string

// The directions.
const (
	Inbound  Direction = "inbound"
	Outbound Direction = "outbound"
)

// Channel is a lower-case word. Providers may use others than those named here.
type Channel string

// The channels that rules depend on.
const (
	SMS      Channel = "sms"
	MMS      Channel = "mms"
	RCS      Channel = "rcs"
	WhatsApp Channel = "whatsapp"
)

// ChannelInAddress is the one that the first of the addresses to have a prefix names, as in "whatsapp:+1…". It is empty if none does.
func ChannelInAddress(addresses ...string) Channel {
	for _, written := range addresses {
		prefix, _, found := strings.Cut(strings.ToLower(written), ":")
		if found && (prefix == "whatsapp" || prefix == "messenger" || prefix == "rcs") {
			return Channel(prefix)
		}
	}
	return ""
}

// BySegment reports whether a count multiplies the channel's price.
func (c Channel) BySegment() bool { return c == SMS || c == RCS }

// SoldWhole reports RCS outside the United States, where no provider sells it by the segment.
func (c Channel) SoldWhole(outside address.Address) bool {
	return c == RCS && outside.Country() != "US"
}

// HasOwnIDs reports Meta's channels whose addresses are IDs, though they can look like phone numbers.
func (c Channel) HasOwnIDs() bool { return c == "messenger" || c == "instagram" }

// Supersedes reports whether a message that is reported on both channels went by c.
// Any channel falls back to SMS, and a carrier may turn that into an MMS.
func (c Channel) Supersedes(other Channel) bool {
	last := []Channel{SMS, MMS}
	return slices.Index(last, c) > slices.Index(last, other)
}

// Pricing says where a source's prices come from.
type Pricing string

// The ways to price.
const (
	// PricingEvent debits the amount that the event states.
	PricingEvent Pricing = "event"
	// PricingRates debits by the rate card, and keeps a stated amount as our cost.
	PricingRates Pricing = "rates"
)
