package event

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Difference is one field on which a later delivery disagrees with the first version.
type Difference struct {
	Field string `json:"field"`
	First string `json:"first"`
	Later string `json:"later"`
	// Digest is of the whole later value, where only a part is kept. It tells two long texts apart.
	Digest string `json:"digest,omitempty"`
}

// Differences collects the fields that differ.
type Differences []Difference

const (
	// A conflict is kept for good, so of a very long value it keeps only the part where the two diverge.
	maxShownBytes = 2000
	// leadBytes is how much of what two values share is shown before their difference.
	leadBytes = 120
)

// Fields names them: "account, amount".
func (d *Differences) Fields() string {
	fields := make([]string, len(*d))
	for i, difference := range *d {
		fields[i] = difference.Field
	}
	return strings.Join(fields, ", ")
}

// Compare notes the field if its two values differ.
func (d *Differences) Compare(field, first, later string) {
	if first == later {
		return
	}
	found := Difference{Field: field, First: first, Later: later}
	if max(len(first), len(later)) > maxShownBytes {
		found = found.FromLead()
		found.Digest = fmt.Sprintf("%.8x", sha256.Sum256([]byte(later)))
	}
	found.First, found.Later = clipped(found.First), clipped(found.Later)
	*d = append(*d, found)
}

func clipped(value string) string {
	if len(value) > maxShownBytes {
		return text.Clip(value, maxShownBytes) + "…"
	}
	return text.Text(value)
}

// Shared is the length in bytes of the whole characters with which both values start.
func (d Difference) Shared() int {
	for at, character := range d.First {
		if !strings.HasPrefix(d.Later[at:], string(character)) {
			return at
		}
	}
	return len(d.First)
}

// FromLead cuts off most of what both values start with.
func (d Difference) FromLead() Difference {
	cut := d.Shared() - leadBytes
	for cut > 0 && !utf8.RuneStart(d.First[cut]) {
		cut--
	}
	if cut > len("…") {
		d.First, d.Later = "…"+d.First[cut:], "…"+d.Later[cut:]
	}
	return d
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
		if was.Erased() {
			return found
		}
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
