package reconcile

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/segment"
	"github.com/hookledger/hookledger/internal/value/text"
)

// logStatuses are the words that any log may have. Providers' APIs use some that their webhooks do not.
var logStatuses = map[string]event.Status{"receiving": event.Queued, "cancelled": event.Failed, "expired": event.Undelivered}

// statusWords prefers the provider's own meaning of a word. A reseller's log may pass on any other provider's words.
func statusWords(own provider.Messaging) map[string]event.Status {
	var vocabularies []map[string]event.Status
	for _, other := range catalog.All() {
		vocabularies = append(vocabularies, other.Traits().Messaging.Statuses)
	}
	words := map[string]event.Status{}
	for _, status := range event.Statuses {
		words[string(status)] = status
	}
	for _, vocabulary := range append(vocabularies, logStatuses, own.Statuses) {
		for word, status := range vocabulary {
			words[separators.Replace(word)] = status
		}
	}
	return words
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

var directions = map[string]event.Direction{
	"inbound": event.Inbound, "incoming": event.Inbound, "in": event.Inbound, "mo": event.Inbound,
	"outbound": event.Outbound, "outgoing": event.Outbound, "out": event.Outbound, "mt": event.Outbound,
	"outboundapi": event.Outbound, "outboundcall": event.Outbound, "outboundreply": event.Outbound, "reply": event.Outbound,
}

// logReader turns a log's rows into the facts that their webhooks would have stated.
type logReader struct {
	messaging provider.Messaging
	statuses  map[string]event.Status
	// currency is that of amounts for which the log states none.
	currency money.Currency
	has      map[string]bool
}

func newLogReader(request Request, file *sheet.Reader) logReader {
	messaging := request.Source.Format().Traits().Messaging
	reader := logReader{messaging: messaging, statuses: statusWords(messaging), currency: request.Currency, has: map[string]bool{}}
	for _, column := range request.Picks.columns() {
		reader.has[column.Name] = file.Has(column.Name)
	}
	return reader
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

// read continues past a bad cell, and records it as a flaw.
func (l logReader) read(row *sheet.Row) reading {
	message := &event.Message{}
	facts := &event.Facts{Message: message}
	read := reading{position: row.Position, facts: facts}
	read.note(row, unreadable)
	message.ID, message.Status, facts.OccurredAt = row.ID("message_id"), l.status(row), row.Time("time")
	if l.has["segments"] {
		if message.Segments = row.Whole("segments"); message.Segments > segment.Max {
			row.Fail("segments", "is %d; a message has at most %d", message.Segments, segment.Max)
		}
	}
	if category := l.id(row, "category"); category != "" {
		message.Terms = &event.Terms{Category: strings.ToLower(category)}
	}
	facts.Account = ident.Account(l.id(row, "account"))
	facts.Amount, facts.Currency = l.amount(row, "charge")
	facts.Charged = facts.Amount != nil
	stated := l.id(row, "channel")
	read.note(row, unreadable)

	message.Channel, message.ChannelAssumed = l.channel(row, message.ID, stated)
	message.From, message.To = l.address(row, "from", message.Channel), l.address(row, "to", message.Channel)
	if message.To == "" {
		row.Fail("to", "is empty")
	} else if message.Status == event.Received && message.From == "" {
		row.Fail("from", "is empty, and an inbound message needs its sender")
	} else if l.messaging.Groups && message.Channel == event.WhatsApp && message.Status != event.Received && !person.MatchString(string(message.To)) {
		row.Fail("to", "%.40q is a group, which is billed for each participant; give each a row", message.To)
		message.To = ""
	}
	// No webhook could share its key, so posting it might bill a message again.
	if l.messaging.KnownLog && !l.messaging.IDs.MatchString(message.ID) {
		row.Fail("message_id", "%.40q is not an ID as the provider writes one", message.ID)
	} else if l.messaging.KeyLogged != nil && message.To != "" {
		if problem := l.messaging.KeyLogged(message); problem != "" {
			row.Fail("message_id", "can be matched but not posted, as %s", problem)
		}
	}
	read.note(row, unpostable)

	message.Text = text.Clip(l.text(row, "text"), event.MaxTextBytes)
	// Some logs write 0 for no error, and some programs save every number with a fraction.
	if code := strings.TrimSuffix(l.text(row, "error_code"), ".0"); code != "0" {
		message.ErrorCode = text.Clip(code, text.MaxIDBytes)
	}
	read.note(row, minor)
	facts.Cost, facts.CostCurrency = l.amount(row, "cost")
	read.note(row, minor)

	// A spreadsheet cannot tell a bare date from its midnight.
	message.BeganAt, message.DayOnly = facts.OccurredAt, !facts.OccurredAt.IsZero() && facts.OccurredAt.Equal(facts.OccurredAt.Truncate(24*time.Hour))
	l.messaging.BillLogged(message, facts.Cost)
	// A message that never left has no time of sending.
	if facts.OccurredAt.IsZero() && message.Charge != event.ChargeNone {
		row.Fail("time", "is empty, and a message that was %s needs its time", message.Status)
	}
	read.note(row, unreadable)
	return read
}

func (l logReader) channel(row *sheet.Row, messageID, stated string) (channel event.Channel, assumed bool) {
	if stated != "" {
		return event.Channel(strings.ToLower(stated)), false
	}
	channel = l.messaging.ChannelOf(messageID, row.Text("to"), row.Text("from"))
	return channel, channel == event.SMS && (l.messaging.Channel == nil || row.Text("from") == "")
}

// A number, or a WhatsApp user ID.
var person = regexp.MustCompile(`^(\+?\d+$|[A-Za-z]{2}\.)`)

// Providers hide a number, or its last digits, at a customer's wish.
var redacted = regexp.MustCompile(`^(\w+:)?[+\d ()-]*[xX*]{3,}[\d ]*$`)

func (l logReader) address(row *sheet.Row, column string, channel event.Channel) address.Address {
	written, parse := row.ID(column), address.ParseTyped
	switch {
	case written == "":
		return ""
	case redacted.MatchString(written):
		row.Fail(column, "%.40q is redacted", written)
		return ""
	case !l.messaging.OmitsPlus:
	case channel.HasOwnIDs():
		return address.Address(written)
	// Such a provider writes bare digits. Anything else was edited by a person.
	case !strings.ContainsAny(written, " -.()"):
		parse = address.ParseInternational
	}
	parsed, err := parse(column, written)
	row.Check(column, err)
	return parsed
}

func readWord[T ~string](row *sheet.Row, column, text string, words map[string]T, examples string) T {
	word, known := words[strings.ToLower(separators.Replace(text))]
	if !known && text != "" {
		row.Fail(column, "%.40q is not a %s such as %s", text, column, examples)
	}
	return word
}

func (l logReader) status(row *sheet.Row) event.Status {
	status := readWord(row, "status", l.text(row, "status"), l.statuses, "sent, delivered, undelivered, failed or received")
	direction := readWord(row, "direction", l.text(row, "direction"), directions, "inbound or outbound")
	if direction == event.Outbound && status == event.Received {
		row.Fail("status", "is received, but the message is outbound")
	}
	if direction == event.Inbound {
		return event.Received
	}
	return cmp.Or(status, event.Sent)
}

// amount drops the sign, as some providers write what they charge as a negative number.
func (l logReader) amount(row *sheet.Row, column string) (*money.Amount, money.Currency) {
	if l.text(row, column) == "" {
		return nil, ""
	}
	currency := l.currency
	if l.has["currency"] {
		currency = cmp.Or(row.Currency("currency"), currency)
	}
	if currency == "" {
		row.Fail(column, "has no currency; give the log's currency, or a column that states it")
	}
	row.CountOnce(column)
	amount := row.AmountIn(column, currency)
	if row.Err() != nil {
		return nil, ""
	}
	if amount.Sign() < 0 {
		amount = amount.Neg()
	}
	return &amount, currency
}

// readExported reads a row of a payment provider's export, in which every cell affects the amount.
func readExported(exporter provider.PaymentExporter, settings provider.Settings, file *sheet.Reader) func(*sheet.Row) reading {
	return func(row *sheet.Row) reading {
		read := reading{position: row.Position}
		read.note(row, unreadable)
		read.facts = exporter.ReadExported(row, file, settings)
		if read.note(row, unreadable); read.flaw == unreadable && read.facts != nil {
			read.facts.Amount = nil
		}
		return read
	}
}
