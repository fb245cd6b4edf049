package rules_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// reserved is what every story starts with. "two" is acme's, for two segments at a rate that the card no longer has.
// "late" is the same and has expired, "theirs" is globex's, and "wa" is acme's for WhatsApp. "gratis" quoted nothing, for Viber.
func reserved() reservation.Standing {
	sms := func(id ident.Reservation, owner ident.Account, expires time.Time) *reservation.Reservation {
		return &reservation.Reservation{
			ID: id, Account: owner, Reference: "ref-" + id.String(), Outside: american, Channel: event.SMS, Text: "Reserved", Currency: "USD",
			Amount: money.Must("0.10"), Pricing: ledger.Pricing{Segments: 2, Rate: new(money.Must("0.05"))},
			State: reservation.Open, CreatedAt: january, ExpiresAt: expires,
		}
	}
	wa := sms("wa", "acme", april)
	wa.Channel, wa.Category, wa.Segments, wa.Rate, wa.Amount = event.WhatsApp, "marketing", 1, new(money.Must("0.07")), money.Must("0.07")
	gratis := sms("gratis", "acme", april)
	gratis.Channel, gratis.Segments, gratis.Rate, gratis.Amount = "viber", 1, new(money.Amount), money.Amount{}
	return reservation.Standing{
		Reservations: []*reservation.Reservation{sms("two", "acme", april), sms("late", "acme", february), sms("theirs", "globex", april), wa, gratis},
		Totals:       []*reservation.Total{{Account: "acme", Amount: money.Must("0.17"), AsOf: february}, {Account: "globex", Amount: money.Must("0.10"), AsOf: february}},
	}
}

// order reads "release two" or "link two message=m1".
func order(words []string, says map[string]string) *rules.Arrival {
	source := cmp.Or(says["via"], "card")
	return minted(&rules.Arrival{
		Delivery: journal.Delivery{Source: ident.Source(source), SubjectID: says["message"]}, Namespace: event.Namespace(source),
		Order: &rules.Order{Reservation: ident.Reservation(words[1]), Links: words[0] == "link", Asker: reservation.Asker{Within: ident.Account(says["key"])}},
	})
}

// fulfil words an order's result as an event's: a refusal is a conflict.
func fulfil(books *rules.Books, a *rules.Arrival) (result rules.Result) {
	before := len(books.Changes().Entries)
	result.Outcome = event.Accepted
	if _, err := books.Fulfil(a); err != nil {
		result.Outcome = event.Conflict
	}
	for _, entry := range books.Changes().Entries[before:] {
		result.Posted = &rules.Posted{Account: entry.Account, Amount: entry.Amount}
	}
	return result
}

// ended names the reservations that are no longer open, and any total that is not the sum of the open ones.
func (w *world) ended() (parts []string) {
	open := map[ident.Account]money.Amount{}
	for _, r := range w.known.Reserved.Reservations {
		if r.State != reservation.Open {
			parts = append(parts, fmt.Sprint(r.ID, " ", r.State))
		} else if r.ExpiresAt.After(february) {
			open[r.Account] = open[r.Account].Add(r.Amount)
		}
	}
	for _, total := range w.known.Reserved.Totals {
		if !total.Amount.Equal(open[total.Account]) {
			parts = append(parts, fmt.Sprint("a wrong total of ", total.Amount))
		}
	}
	return parts
}

func TestWhatAReservedMessageCosts(t *testing.T) {
	tellAll(t, map[string]story{
		"the quote, once, whatever the card or the event says": {steps: [][2]string{
			{"queued m1 for=two", "accepted"},
			{"sent m1 for=two segments=3", "acme -0.10"},
			{"delivered m1 for=two segments=4 in=february", "accepted"},
			{"sent m2 for=theirs via=stated amount=0.5 to=+4915112345678", "globex -0.10"},
		}, end: "acme -0.10, globex -0.10, 2 filed, two settled, theirs settled"},
		"also where only one of its events carries the reservation": {steps: [][2]string{
			{"sent m1", "acme -0.01"},
			{"delivered m1 for=two", "acme -0.09"},
			{"read m1 letters=500", "accepted"},
		}, end: "acme -0.10, 1 filed, two settled"},
		"from a shared sender, or with no addresses": {steps: [][2]string{
			{"sent m1 from=+12025550177", "held unknown_account"},
			{"delivered m1 from=none to=none for=theirs", "globex -0.10"},
		}, end: "globex -0.10, 1 filed, theirs settled"},
		"after its expiry or release too": {steps: [][2]string{
			{"release two", "accepted"},
			{"release late", "accepted"},
			{"sent m1 for=two", "acme -0.10"},
			{"sent m2 for=late", "acme -0.10"},
		}, end: "acme -0.20, 2 filed, two settled, late settled"},
		"nothing if it failed": {steps: [][2]string{
			{"queued m1 for=two", "accepted"},
			{"failed m1 for=two", "accepted"},
			{"undelivered w1 for=wa channel=whatsapp", "accepted"},
		}, end: "2 filed, two released, wa released"},
		"each time that it is sent again": {steps: [][2]string{
			{"failed m1 for=two", "accepted"},
			{"sent m2 for=two", "acme -0.10"},
			{"sent m3 for=two", "acme -0.10"},
		}, end: "acme -0.20, 3 filed, two settled"},
		"once through two sources": {steps: [][2]string{
			{"sent m1 for=two", "acme -0.10"},
			{"sent m1 for=two via=stated from=none to=none", "duplicate"},
		}, end: "acme -0.10, 1 filed, two settled"},
		"with no wait for WhatsApp's terms": {steps: [][2]string{
			{"delivered w1 channel=whatsapp for=wa", "acme -0.07"},
			{"sent w1 channel=whatsapp terms=utility", "accepted"},
		}, end: "acme -0.07, 1 filed, wa settled"},
		"nothing where the provider says that it was free": {steps: [][2]string{
			{"delivered w1 channel=whatsapp for=wa", "acme -0.07"},
			{"sent w1 channel=whatsapp terms=free", "acme 0.07"},
			{"queued w2 channel=whatsapp for=wa", "accepted"},
			{"delivered w2 channel=whatsapp terms=assumed", "accepted"},
		}, end: "2 filed, wa settled"},
		"what the card says where nothing was quoted for something else": {steps: [][2]string{
			{"sent m1 for=gratis", "accepted"},
			{"delivered m1 channel=viber terms=marketing", "acme -0.09"},
			{"sent m2 for=gratis channel=sms segments=2", "acme -0.02"},
			{"sent m3 for=gratis channel=pigeon", "held no_rate"},
		}, end: "acme -0.11, 2 filed, 1 held, gratis settled"},
		"nothing if an earlier system settled it": {steps: [][2]string{
			{"sent old for=two", "accepted"},
		}, end: "1 filed, two settled"},
		"what the card says where its reservation is not one of ours, or it is inbound": {steps: [][2]string{
			{"sent m1 for=unknown", "acme -0.01"},
			{"received m2 for=two channel=whatsapp", "accepted"},
		}, end: "acme -0.01, 2 filed"},
		"nothing where the event names another account": {steps: [][2]string{
			{"sent m1 for=two account=globex", "conflict message_differs"},
			{"sent m2 for=two account=ghost", "conflict message_differs"},
		}, end: "nothing"},
		"by the first of two accounts' reservations": {steps: [][2]string{
			{"sent m1 for=two", "acme -0.10"},
			{"delivered m1 for=theirs", "conflict message_differs"},
		}, end: "acme -0.10, 1 filed, two settled", otherEnds: []string{"globex -0.10, 1 filed, theirs settled"}},
	})
}

func TestWhatALinkDoes(t *testing.T) {
	tellAll(t, map[string]story{
		"it brings the price, before the debit or after": {steps: [][2]string{
			{"sent m1 segments=3", "acme -0.03"},
			{"link two message=m1", "acme -0.07"},
			{"link two message=m1", "accepted"},
			{"delivered m1", "accepted"},
		}, end: "acme -0.10, 1 filed, two settled"},
		"over a stated one too, or none": {steps: [][2]string{
			{"sent m1 via=stated amount=0.5", "acme -0.50"},
			{"link two message=m1 via=stated", "acme 0.40"},
			{"sent m2 channel=viber", "accepted"},
			{"link late message=m2", "acme -0.10"},
		}, end: "acme -0.20, 2 filed, two settled, late settled"},
		"it releases what was held for want of an account or a rate": {steps: [][2]string{
			{"sent m1 from=+12025550177", "held unknown_account"},
			{"link theirs message=m1", "accepted"},
			{"sent m2 channel=pigeon", "held no_rate"},
			{"link two message=m2", "accepted"},
		}, end: "acme -0.10, globex -0.10, 2 filed, two settled, theirs settled"},
		"it bills a message that waits for its terms": {steps: [][2]string{
			{"delivered w1 channel=whatsapp", "accepted"},
			{"link wa message=w1", "acme -0.07"},
		}, end: "acme -0.07, 1 filed, wa settled"},
		"it is released by a message that has failed": {steps: [][2]string{
			{"failed m1", "accepted"},
			{"link theirs message=m1", "accepted"},
		}, end: "1 filed, theirs released"},
		"nothing once another account has paid": {steps: [][2]string{
			{"sent m1", "acme -0.01"},
			{"link theirs message=m1", "conflict"},
		}, end: "acme -0.01, 1 filed", otherEnds: []string{"globex -0.10, 1 filed, theirs settled"}},
		"nothing to a held event that names another account": {steps: [][2]string{
			{"sent m1 account=ghost", "held unknown_account"},
			{"link two message=m1", "conflict"},
		}, end: "1 held", otherEnds: []string{"nothing"}},
		"nothing to a message that has another reservation": {steps: [][2]string{
			{"sent m1 for=two", "acme -0.10"},
			{"link late message=m1", "conflict"},
		}, end: "acme -0.10, 1 filed, two settled", otherEnds: []string{"acme -0.10, 1 filed, late settled"}},
		"nothing to a message for someone else": {steps: [][2]string{
			{"sent m1 to=+447700900123", "acme -0.04"},
			{"link two message=m1", "conflict"},
			{"delivered m1 to=none", "accepted"},
		}, end: "acme -0.04, 1 filed", otherEnds: []string{"acme -0.10, 1 filed, two settled"}},
		"its work where the provider spells the number otherwise": {steps: [][2]string{
			{"sent m1 to=+19025550101", "acme -0.01"},
			{"link two message=m1", "acme -0.09"},
		}, end: "acme -0.10, 1 filed, two settled"},
		"nothing to a message from before the reservation": {steps: [][2]string{
			{"sent m1 in=december", "acme -0.01"},
			{"link two message=m1", "conflict"},
		}, end: "acme -0.01, 1 filed", otherEnds: []string{"acme -0.10, 1 filed, two settled"}},
		"nothing to another account's row, with a key for one account": {steps: [][2]string{
			{"queued m1", "accepted"},
			{"link theirs message=m1 key=globex", "conflict"},
		}, end: "1 filed"},
		"nothing to an inbound message": {steps: [][2]string{
			{"received m1 channel=whatsapp", "accepted"},
			{"link two message=m1", "conflict"},
		}, end: "1 filed"},
	})
}

func TestAMessageThatWentOtherwiseThanQuotedIsListedAndFinanceCanBillItSo(t *testing.T) {
	for line, want := range map[string]string{
		"delivered w1 for=wa channel=whatsapp":               "<nil> already_right",
		"delivered w1 for=wa channel=whatsapp terms=utility": "0.05 0.02",
		"sent w1 for=wa channel=sms segments=9":              "0.09 -0.02",
		"sent w1 for=wa channel=sms to=+447700900123":        "0.04 0.03",
		"sent w1 for=wa channel=sms to=+4915112345678":       "0.00 no_rate",
	} {
		w := newWorld()
		assert.Equal(t, "acme -0.07", word(w.commit(arrive(line))[0]), line)
		message := w.known.Messages[0]
		debit := w.debit(message.ID)
		debit.Reservation = w.known.Reserved.Reservations[3]
		assert.Equal(t, want, fmt.Sprint(message.OtherAmount, " ", correction(rules.Correct(debit, *message, w.card))), line)
		assert.Equal(t, "ref-wa Reserved", message.Reference+" "+message.Text, line)
	}
}

func TestAQuote(t *testing.T) {
	funded := func(balance, credit, reserved string) account.Account {
		return account.Account{ID: "acme", Currency: "USD", Balance: money.Must(balance), CreditLimit: money.Must(credit), Reserved: money.Must(reserved)}
	}
	rich, suspended := funded("9", "0", "0"), funded("9", "0", "0")
	suspended.Suspended = true
	const uk, long = "+447700900123", "ש" + "0123456789012345678901234567890123456789012345678901234567890123456789"
	for _, row := range []struct {
		owner account.Account
		draft reservation.Draft
		want  string
	}{
		{rich, reservation.Draft{To: uk}, "0.04 1 "},
		{rich, reservation.Draft{To: uk, Text: long}, "0.08 2 "},
		{rich, reservation.Draft{To: uk, Text: long, Segments: new(3)}, "0.12 3 "},
		{rich, reservation.Draft{To: uk, Category: "OTP"}, "0.06 1 "},
		{rich, reservation.Draft{To: "whatsapp:" + uk, Text: long, Segments: new(3)}, "0.05 1 "},
		{rich, reservation.Draft{To: uk, Channel: "RCS", Segments: new(3)}, "0.03 1 "},
		{rich, reservation.Draft{To: "+12025550101", Channel: "rcs", Segments: new(3)}, "0.09 3 "},
		{rich, reservation.Draft{To: "+4915112345678"}, "<nil> 1 no_rate"},
		{suspended, reservation.Draft{To: uk}, "0.04 1 suspended"},
		{funded("0.04", "0", "0"), reservation.Draft{To: uk}, "0.04 1 "},
		{funded("0.04", "0", "0.00000001"), reservation.Draft{To: uk}, "0.04 1 insufficient_funds"},
		{funded("-1", "1.05", "0.01"), reservation.Draft{To: uk}, "0.04 1 "},
		{funded("0", "0", "0"), reservation.Draft{To: uk, Channel: "viber"}, "0.00 1 "},
		{funded("-1", "0", "0"), reservation.Draft{To: uk, Channel: "viber"}, "0.00 1 insufficient_funds"},
	} {
		row.draft.Account = "acme"
		ask, err := row.draft.ForQuote()
		require.NoError(t, err)
		quote := rules.QuoteFor(rateCard(), row.owner, ask, january)
		assert.Equal(t, row.want, fmt.Sprintf("%v %d %s", quote.Amount, quote.Segments, quote.Refusal), "%+v", row)
	}
}

func TestAGrantCountsWhatItsOwnGroupHasDone(t *testing.T) {
	ask := func(reference string) *rules.Arrival {
		asked, err := reservation.Draft{Account: "acme", To: "+447700900123"}.ForReservation(reference, nil)
		require.NoError(t, err)
		return &rules.Arrival{Order: &rules.Order{Reservation: ident.New[ident.Reservation](), Ask: &asked}}
	}
	var words []string
	for _, result := range newWorld().commit(
		ask("a"), arrive("succeeded p1 amount=0.25 account=acme"), ask("a"), ask("a"), arrive("sent m1"), ask("b"), arrive("release two"), ask("b"),
	) {
		words = append(words, word(result))
	}
	assert.Equal(t, []string{"conflict", "acme 0.25", "accepted", "accepted", "acme -0.01", "conflict", "accepted", "accepted"}, words)
}
