package custom

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
)

// reader takes one event's fields through the checks that every provider's get.
type reader struct {
	shape  *shape
	in     scope
	faults payload.Fields
	digits bool
}

// stated is what an event has for a field.
type stated struct {
	value gjson.Result
	// name is for a fault: the provider's path, and our field.
	name string
	// from is nil for a constant, and where there is no value.
	from *template
}

// find tries the field's places in turn, and then its constant.
func (r reader) find(field Field) stated {
	alternatives := r.shape.fields[field]
	absent := stated{value: textValue(string(r.shape.constants[field])), name: string(field)}
	for i := range alternatives {
		value, at := r.in.fill(alternatives[i])
		name := at.written
		if !at.inURL {
			name = r.in.place + name
		}
		if at.written != string(field) {
			name += " (" + string(field) + ")"
		}
		if present(value) {
			return stated{value, name, &alternatives[i]}
		}
		if i == 0 {
			absent.name = name
		}
	}
	return absent
}

// as is the value as text, for one of payload's readers.
func (s stated) as(r reader) payload.Fields {
	written := scalar(s.value)
	if written == "" && present(s.value) {
		r.faults.Refuse(s.name, "must be one string or number, not a list or an object")
	}
	return r.faults.Value(textValue(written))
}

func read[T any](r reader, field Field, as func(payload.Fields, string) T) T {
	found := r.find(field)
	return as(found.as(r), found.name)
}

func (r reader) require(fields ...Field) {
	for _, field := range fields {
		found := r.find(field)
		found.as(r).Require(found.name)
	}
}

func (r reader) address(field Field) address.Address {
	if r.digits {
		return read(r, field, payload.Fields.OptionalNumber)
	}
	return read(r, field, payload.Fields.OptionalAddress)
}

// facts reads all but the keys and the status.
func (r reader) facts(id string, status event.Status) *event.Facts {
	message := &event.Message{
		ID: id, Status: status, From: r.address(From), To: r.address(To),
		Text: r.text(), Segments: read(r, Segments, payload.Fields.Segments),
	}
	if status != event.Received {
		message.Reservation = r.faults.Value(r.find(Reservation).value).Reservation("")
	}
	// Many providers give every status a code, and write 0 for none.
	if slices.Contains(event.Failures, status) {
		if code := read(r, ErrorCode, payload.Fields.Code); strings.Trim(code, "0") != "" {
			message.ErrorCode = code
		}
	}
	if category := read(r, Category, payload.Fields.Word); category != "" {
		message.Terms = &event.Terms{Category: category}
	}
	for _, leaf := range r.faults.Value(r.find(Attachments).value).Leaves("") {
		if len(leaf) <= payload.MaxURLBytes && (strings.HasPrefix(leaf, "https://") || strings.HasPrefix(leaf, "http://")) {
			payload.Attach(message, event.Attachment{URL: strings.Clone(leaf)})
		}
	}
	r.readChannel(message)

	facts := &event.Facts{
		Message: message, Account: read(r, Account, payload.Fields.Account), Currency: read(r, Currency, payload.Fields.Currency),
		Amount: read(r, Amount, payload.Fields.Amount), Cost: read(r, Cost, payload.Fields.Amount),
	}
	if facts.Cost != nil {
		facts.CostCurrency = facts.Currency
	}
	when := r.find(Time)
	if written := scalar(when.value); written != "" {
		when.value = textValue(wholeSeconds(written))
	}
	facts.OccurredAt = when.as(r).Time(when.name)
	return facts
}

func (r reader) readChannel(message *event.Message) {
	word := read(r, Channel, payload.Fields.Word)
	if word == "" {
		word = string(event.ChannelInAddress(scalar(r.find(To).value), scalar(r.find(From).value)))
	}
	if word == "" && len(message.Attachments) > 0 {
		word = string(event.MMS)
	}
	message.Channel, message.ChannelAssumed = provider.StatedChannel(word)
	provider.LimitRCSCount(message, len(message.Attachments) == 0)
}

func (r reader) text() string {
	found := r.find(Text)
	if coding := scalar(r.find(Coding).value); coding != "" && found.value.Type == gjson.String {
		if decode := decoderOf(coding, string(r.shape.constants[Coding])); decode != nil {
			found.value = textValue(decode(scalar(found.value)))
		}
	}
	return found.as(r).Text(found.name)
}

// Ten digits of Unix time reach the year 2286, so more are milliseconds or microseconds.
var finerTime = regexp.MustCompile(`^(\d{10})(\d{3}|\d{6}|\.\d+)$`)

func wholeSeconds(written string) string {
	if len(written) > 10 && written[4] != '-' {
		return finerTime.ReplaceAllString(written, "$1")
	}
	return written
}
