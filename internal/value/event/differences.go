package event

import (
	"strconv"
	"strings"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Difference is one field on which a later delivery disagrees with the version that stands.
type Difference struct {
	Field string `json:"field"`
	First string `json:"first"`
	Later string `json:"later"`
}

// Differences collects the fields that differ.
type Differences []Difference

// A conflict is kept for good, so it shows only the start of a very long value.
const maxShownBytes = 2000

// Compare notes the field if its two values differ.
func (d *Differences) Compare(field, first, later string) {
	if first != later {
		*d = append(*d, Difference{field, text.Clip(first, maxShownBytes), text.Clip(later, maxShownBytes)})
	}
}

// compareAddresses allows for a stored event that spells the same number in an older way, or that was read with or without a plus.
func (d *Differences) compareAddresses(field string, first, later address.Address) {
	international := func(a address.Address) address.Address {
		return address.Address("+" + strings.TrimPrefix(string(a), "+")).Respelled()
	}
	if first != later && international(first) != international(later) {
		d.Compare(field, string(first), string(later))
	}
}

// DifferencesFrom compares the listed facts of two deliveries of one event.
// It never compares bytes, in which retries differ.
func (f *Facts) DifferencesFrom(first *Facts) Differences {
	var found Differences
	found.Compare("type", string(first.Type()), string(f.Type()))
	found.Compare("account", first.Account.String(), f.Account.String())
	found.Compare("amount", first.statedAmount(), f.statedAmount())
	found.Compare("currency", string(first.Currency), string(f.Currency))
	if first.Payment != nil && f.Payment != nil {
		found.Compare("payment_id", first.Payment.ID, f.Payment.ID)
	}
	if was, now := first.Message, f.Message; was != nil && now != nil {
		found.Compare("message_id", was.ID, now.ID)
		found.compareAddresses("from", was.From, now.From)
		found.compareAddresses("to", was.To, now.To)
		// An inbound message's count follows from its text, and a stored event may have been read without it.
		if was.Segments > 0 || was.Status != Received {
			found.Compare("segments", was.statedSegments(), now.statedSegments())
		}
		if !was.TextErased && !was.Described && !now.Described {
			found.Compare("text", was.Text, now.Text)
		}
	}
	return found
}

func (f *Facts) statedAmount() string {
	if f.Amount == nil {
		return ""
	}
	return f.Amount.String()
}

func (m *Message) statedSegments() string {
	if m.Segments == 0 {
		return ""
	}
	return strconv.Itoa(m.Segments)
}
