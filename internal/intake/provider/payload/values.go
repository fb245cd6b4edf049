package payload

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/segment"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	// MaxAttachments is twice what any provider allows in one message. Further ones stay in the raw request.
	MaxAttachments = 20
	// No provider's type, status or code comes near this.
	maxLabelBytes = 100
	// MaxURLBytes is twice the length of a signed media link.
	MaxURLBytes = 4096
)

// Text reads free text. What cannot be stored is replaced, never refused.
func (f Fields) Text(name string) string { return text.Text(f.str(name)) }

// Label reads a short string, such as a type or a status.
func (f Fields) Label(name string) string { return text.Clip(f.str(name), maxLabelBytes) }

// Word reads a label that rates are matched on, such as a channel, in lower case.
func (f Fields) Word(name string) string {
	word := text.Clip(strings.ToLower(strings.TrimSpace(f.Label(name))), maxLabelBytes)
	if word == "" {
		return ""
	}
	return f.CheckID(name, word)
}

// Code reads an error code, which may be a string or a number.
func (f Fields) Code(name string) string { return text.Clip(f.scalar(name), maxLabelBytes) }

// Bool reads true or false, and gives absent where the field is.
func (f Fields) Bool(name string, absent bool) bool {
	value := f.get(name)
	if value.IsBool() {
		return value.Bool()
	}
	if value.Type != gjson.Null {
		f.Refuse(name, "must be true or false")
	}
	return absent
}

// ID reads a required ID.
func (f Fields) ID(name string) string { return f.CheckID(name, f.str(name)) }

// OptionalID reads an ID that may be absent.
func (f Fields) OptionalID(name string) string {
	if !f.Has(name) {
		return ""
	}
	return f.ID(name)
}

// CheckID returns an ID that came from elsewhere, such as a header, if it is fit to be a key.
func (f Fields) CheckID(name, id string) string {
	if err := text.CheckID(f.path+name, id); err != nil {
		f.Fail(err)
		return ""
	}
	return id
}

// Key joins the ID in the named field to what else makes it unique. It is empty if a part is.
func (f Fields) Key(name string, parts ...string) string {
	if slices.Contains(parts, "") {
		return ""
	}
	return f.CheckID(name, strings.Join(parts, ":"))
}

// Account reads an account's ID, which may be absent.
func (f Fields) Account(name string) ident.Account { return ident.Account(f.OptionalID(name)) }

// Reservation reads the ID of one, alone or in a list. Platforms put their own values in these fields too, so any other is ignored.
func (f Fields) Reservation(name string) ident.Reservation {
	var id ident.Reservation
	f.get(name).ForEach(func(_, value gjson.Result) bool {
		id = ident.Minted[ident.Reservation](value.Str)
		return id == ""
	})
	return id
}

// Address reads a required sender or recipient.
func (f Fields) Address(name string) address.Address {
	parsed, err := address.Parse(f.path+name, f.str(name))
	f.Fail(err)
	return parsed
}

// Number is Address for a provider whose numbers are always international, with or without a plus.
func (f Fields) Number(name string) address.Address {
	parsed, err := address.ParseInternational(f.path+name, f.str(name))
	f.Fail(err)
	return parsed
}

// FitsE164 reports whether written is the bare digits of an international number, from Niue's 7 to the standard's 15.
func FitsE164(written string) bool {
	return len(written) >= 7 && len(written) <= 15 && written[0] != '0' && strings.Trim(written, "0123456789") == ""
}

// OptionalNumber reads a Number that may be absent.
func (f Fields) OptionalNumber(name string) address.Address {
	if !f.Has(name) {
		return ""
	}
	return f.Number(name)
}

// OptionalAddress reads an address that may be absent.
func (f Fields) OptionalAddress(name string) address.Address {
	if !f.Has(name) {
		return ""
	}
	return f.Address(name)
}

// Amount reads a string or a number that is not negative. It is nil if absent.
func (f Fields) Amount(name string) *money.Amount {
	text := f.scalar(name)
	if text == "" {
		return nil
	}
	amount, err := money.Parse(f.path+name, text)
	f.Fail(err)
	if amount.Sign() < 0 {
		f.Refuse(name, "must not be negative")
	}
	return &amount
}

// Currency reads a currency code, which may be absent.
func (f Fields) Currency(name string) money.Currency {
	if !f.Has(name) {
		return ""
	}
	currency, err := money.ParseAnyCurrency(f.path+name, f.str(name))
	f.Fail(err)
	return currency
}

// Segments reads a count of segments. It is zero if absent.
func (f Fields) Segments(name string) int {
	written := f.scalar(name)
	if written == "" {
		return 0
	}
	// Some encoders write every number with a fraction.
	count, err := strconv.Atoi(strings.TrimSuffix(written, ".0"))
	if err != nil || count < 0 || count > segment.Max {
		f.Refuse(name, "%q is not a whole number from 0 to %d", text.Clip(written, 40), segment.Max)
		return 0
	}
	return count
}

// A time with no zone is taken as UTC.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z0700", time.DateTime,
}

// Time reads ISO 8601 or Unix seconds, in UTC. It is zero if absent.
func (f Fields) Time(name string) time.Time {
	written := f.scalar(name)
	if written == "" {
		return time.Time{}
	}
	at, ok := parseTime(written)
	if at = at.UTC(); !ok || at.Year() < 1970 || at.Year() > 9999 {
		f.Refuse(name, "%q is not a time from 1970 to 9999, such as 2026-01-05T10:00:00Z", text.Clip(written, 40))
		return time.Time{}
	}
	return at
}

func parseTime(text string) (time.Time, bool) {
	// 40 bits reach past the year 9999, and cannot overflow a time.
	if seconds, err := strconv.ParseInt(text, 10, 40); err == nil {
		return time.Unix(seconds, 0), true
	}
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// URL reads an attachment's link. One too long to keep is left out, since part of a link leads nowhere.
func (f Fields) URL(name string) string {
	if link := f.Text(name); len(link) <= MaxURLBytes {
		return link
	}
	return ""
}

// Attach adds an attachment to a message, unless it is empty or past MaxAttachments.
func Attach(message *event.Message, attachment event.Attachment) {
	if attachment != (event.Attachment{}) && len(message.Attachments) < MaxAttachments {
		message.Attachments = append(message.Attachments, attachment)
	}
}
