package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/intake/provider/vonage"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// LogColumns is what a log may state. The first alias of each is its name in Twilio's export.
var LogColumns = []sheet.Column{
	{Name: "message_id", Need: sheet.Required, Aliases: []string{"sid", "message sid", "message uuid", "id"}},
	{Name: "time", Need: sheet.Present, Aliases: []string{"sent date", "date sent", "sent at", "timestamp", "date"}},
	{Name: "from", Need: sheet.Present, Aliases: []string{"sender"}},
	{Name: "to", Need: sheet.Required, Aliases: []string{"recipient"}},
	{Name: "status", Need: sheet.OneOf},
	{Name: "direction", Need: sheet.OneOf},
	{Name: "segments", Aliases: []string{"num segments", "parts"}},
	{Name: "cost", Aliases: []string{"price", "amount"}},
	{Name: "currency", Aliases: []string{"price unit"}},
	{Name: "text", Aliases: []string{"body"}},
	{Name: "error_code"},
	{Name: "account"},
	{Name: "channel"},
	{Name: "category"},
}

// Picks maps the name of a LogColumn to the header that a person chose for it.
type Picks map[string]string

// columns is LogColumns under the picked headers. Without picks, they go by their own names.
func (p Picks) columns() []sheet.Column {
	if p == nil {
		return LogColumns
	}
	var picked []sheet.Column
	for _, column := range LogColumns {
		if column.Header = p[column.Name]; column.Header != "" {
			picked = append(picked, column)
		}
	}
	return picked
}

var headerMarks = strings.NewReplacer(" ", "", "_", "", "-", "")

// Guess picks the headers that bear a usual name.
func Guess(header []string) Picks {
	picks := Picks{}
	for _, column := range LogColumns {
		for _, name := range append([]string{column.Name}, column.Aliases...) {
			same := func(given string) bool {
				return strings.EqualFold(headerMarks.Replace(given), headerMarks.Replace(name))
			}
			if place := slices.IndexFunc(header, same); place >= 0 && picks[column.Name] == "" {
				picks[column.Name] = header[place]
			}
		}
	}
	return picks
}

// ReadsAsItComes reports whether the file is a Twilio source's export, whose columns nobody needs to pick.
func ReadsAsItComes(ctx context.Context, from source.Source, file sheet.File) bool {
	if from.Provider != twilio.Name {
		return false
	}
	reader, err := sheet.Open(ctx, file, LogColumns)
	if err == nil {
		reader.Close()
	}
	return err == nil
}

// Logs word a status as the provider's API does, which has more words than its webhooks.
var statuses = map[string]event.Status{
	"accepted": event.Queued, "scheduled": event.Queued, "queued": event.Queued, "sending": event.Queued, "receiving": event.Queued,
	"sent": event.Sent, "submitted": event.Sent, "partiallydelivered": event.Sent, "deliveryunconfirmed": event.Sent,
	"failed": event.Failed, "canceled": event.Failed, "cancelled": event.Failed, "rejected": event.Failed, "sendingfailed": event.Failed,
	"undelivered": event.Undelivered, "undeliverable": event.Undelivered, "deliveryfailed": event.Undelivered, "expired": event.Undelivered,
	"delivered": event.Delivered, "read": event.Read, "received": event.Received,
}

var directions = map[string]event.Direction{
	"inbound": event.Inbound, "incoming": event.Inbound, "in": event.Inbound, "mo": event.Inbound,
	"outbound": event.Outbound, "outgoing": event.Outbound, "out": event.Outbound, "mt": event.Outbound,
	"outboundapi": event.Outbound, "outboundcall": event.Outbound, "outboundreply": event.Outbound, "reply": event.Outbound,
}

// logReader turns a log's rows into the facts that their webhooks would have stated.
type logReader struct {
	from source.Source
	// currency is that of amounts for which the log states none.
	currency money.Currency
	has      map[string]bool
}

func (l logReader) text(row *sheet.Row, column string) string {
	if !l.has[column] {
		return ""
	}
	return row.Text(column)
}

func (l logReader) id(row *sheet.Row, column string) string {
	if !l.has[column] {
		return ""
	}
	return row.ID(column)
}

func (l logReader) read(row *sheet.Row) *event.Facts {
	message := &event.Message{
		ID: row.ID("message_id"), From: readAddress(row, "from"), To: readAddress(row, "to"), Text: l.text(row, "text"),
	}
	message.Channel = l.channel(row, message.ID)
	message.Status, message.Charge = l.status(row, message.Channel)
	if message.Status == event.Received && message.From == "" {
		row.Fail("from", "is empty, and an inbound message needs its sender")
	}
	if l.has["segments"] {
		if message.Segments = row.Whole("segments"); message.Segments > payload.MaxSegments {
			row.Fail("segments", "is %d; a message has at most %d", message.Segments, payload.MaxSegments)
		}
	}
	// Twilio writes 0 for no error, and some programs save every number with a fraction.
	if code := strings.TrimSuffix(l.text(row, "error_code"), ".0"); code != "0" {
		message.ErrorCode = text.Clip(code, text.MaxIDBytes)
	}
	if category := l.id(row, "category"); category != "" {
		message.Terms = &event.Terms{Category: strings.ToLower(category)}
	}
	facts := &event.Facts{OccurredAt: row.Time("time"), Account: ident.Account(l.id(row, "account")), Message: message}
	// A message that never left has no time of sending.
	if facts.OccurredAt.IsZero() && message.Charge != event.ChargeNone {
		row.Fail("time", "is empty, and a message that was %s needs its time", message.Status)
	}
	facts.Amount, facts.Currency = l.amount(row)
	return facts
}

func readAddress(row *sheet.Row, column string) address.Address {
	text := row.ID(column)
	if text == "" {
		return ""
	}
	parsed, err := address.Parse(column, text)
	row.Check(column, err)
	return parsed
}

func (l logReader) channel(row *sheet.Row, messageID string) event.Channel {
	if stated := l.id(row, "channel"); stated != "" {
		return event.Channel(strings.ToLower(stated))
	}
	for _, column := range []string{"to", "from"} {
		scheme, _, found := strings.Cut(strings.ToLower(row.Text(column)), ":")
		if found && (scheme == "whatsapp" || scheme == "messenger" || scheme == "rcs") {
			return event.Channel(scheme)
		}
	}
	switch {
	case l.from.Provider == whatsapp.Name:
		return event.WhatsApp
	case l.from.Provider == twilio.Name && strings.HasPrefix(messageID, "MM"):
		return event.MMS
	default:
		return event.SMS
	}
}

func readWord[T ~string](row *sheet.Row, column, text string, words map[string]T, examples string) T {
	word, known := words[strings.ToLower(headerMarks.Replace(text))]
	if !known && text != "" {
		row.Fail(column, "%.40q is not a %s such as %s", text, column, examples)
	}
	return word
}

func (l logReader) status(row *sheet.Row, channel event.Channel) (event.Status, event.Charge) {
	status := readWord(row, "status", l.text(row, "status"), statuses, "sent, delivered, undelivered, failed or received")
	direction := readWord(row, "direction", l.text(row, "direction"), directions, "inbound or outbound")
	if direction == event.Outbound && status == event.Received {
		row.Fail("status", "is received, but the message is outbound")
	}
	status = cmp.Or(status, event.Sent)
	charge, inbound := status.UsualCharge(), direction == event.Inbound || status == event.Received
	// Meta, and Vonage on channels other than SMS and MMS, bill on delivery.
	onDelivery := l.from.Provider == whatsapp.Name || (l.from.Provider == vonage.Name && channel != event.SMS && channel != event.MMS)
	switch {
	case inbound && l.from.Provider == whatsapp.Name:
		return event.Received, event.ChargeIfRated
	case inbound:
		return event.Received, charge
	case onDelivery && event.Delivered.Above(status):
		return status, event.ChargeNone
	default:
		return status, charge
	}
}

// amount drops the sign, as Twilio writes what it charges as a negative number.
func (l logReader) amount(row *sheet.Row) (*money.Amount, money.Currency) {
	if l.text(row, "cost") == "" {
		return nil, ""
	}
	currency := l.currency
	if l.has["currency"] {
		currency = cmp.Or(row.Currency("currency"), currency)
	}
	if currency == "" {
		row.Fail("cost", "has no currency; give the log's currency, or a column that states it")
	}
	amount := row.AmountIn("cost", currency)
	if amount.Sign() < 0 {
		amount = amount.Neg()
	}
	return &amount, currency
}
