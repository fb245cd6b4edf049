package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/value/money"
)

func TestWhatALaterEventStatesCorrectsTheDebit(t *testing.T) {
	tellAll(t, map[string]story{
		"a count": {steps: [][2]string{
			{"sent m1", "acme -0.01"},
			{"delivered m1 segments=3", "acme -0.02"},
			{"read m1 segments=3", "accepted"},
		}, end: "acme -0.03, 1 filed"},
		"a count outranks a text, which outranks a guess": {steps: [][2]string{
			{"sent m1", "acme -0.01"},
			{"queued m1 letters=400", "acme -0.02"},
			{"delivered m1 segments=2", "acme 0.01"},
		}, end: "acme -0.02, 1 filed"},
		"a count keeps the rate of the debit": {steps: [][2]string{
			{"sent m1", "acme -0.01"},
			{"queued m1 segments=3 in=february", "acme -0.02"},
		}, end: "acme -0.03, 1 filed"},
		"when it was sent": {steps: [][2]string{
			{"delivered m1 in=february", "acme -0.02"},
			{"sent m1", "acme 0.01"},
		}, end: "acme -0.01, 1 filed"},
		"also where it is billed on delivery": {steps: [][2]string{
			{"sent w1 channel=whatsapp terms=utility", "accepted"},
			{"delivered w1 channel=whatsapp in=february", "acme -0.05"},
		}, end: "acme -0.05, 1 filed"},
		"and not when it was queued": {steps: [][2]string{
			{"sent m1 in=february", "acme -0.02"},
			{"queued m1", "accepted"},
		}, end: "acme -0.02, 1 filed"},
		"that it was billable, though its category is often free": {steps: [][2]string{
			{"delivered w1 channel=whatsapp as=log terms=assumed", "accepted"},
			{"sent w1 channel=whatsapp terms=service", "acme -0.05"},
		}, end: "acme -0.05, 1 filed"},
		"a channel on which its statuses are free": {steps: [][2]string{
			{"sent w1 via=twilio", "acme -0.01"},
			{"undelivered w1 channel=whatsapp via=twilio", "acme 0.01"},
		}, end: "1 filed"},
		"until one is not": {steps: [][2]string{
			{"sent w1 via=twilio", "acme -0.01"},
			{"queued w1 channel=whatsapp terms=utility via=twilio", "acme 0.01"},
			{"delivered w1 via=twilio", "acme -0.05"},
		}, end: "acme -0.05, 1 filed"},
		"a sender's category outlasts a fall back": {steps: [][2]string{
			{"sent m1 channel=rcs terms=otp to=+447700900123", "acme -0.03"},
			{"delivered m1 channel=sms to=+447700900123", "acme -0.03"},
		}, end: "acme -0.06, 1 filed"},
		"and WhatsApp's terms do not": {steps: [][2]string{
			{"sent m1 channel=whatsapp terms=free", "accepted"},
			{"delivered m1 channel=sms", "acme -0.01"},
		}, end: "acme -0.01, 1 filed"},
		"a fall back that costs the same leaves its rate standing": {steps: [][2]string{
			{"sent m1 channel=rcs", "acme -0.03"},
			{"delivered m1 channel=sms letters=400", "accepted"},
			{"read m1 channel=sms segments=3", "accepted"},
		}, end: "acme -0.03, 1 filed"},
		"a time of day, where a log had only the date": {steps: [][2]string{
			{"delivered m1 channel=mms in=february as=day", "acme -0.02"},
			{"sent m1 channel=mms in=evening", "acme -0.005"},
		}, end: "acme -0.025, 1 filed"},
		"a channel that is not sold by the count that was stated": {steps: [][2]string{
			{"sent m1 segments=3 to=+447700900123", "acme -0.12"},
			{"delivered m1 channel=rcs to=+447700900123", "acme 0.09"},
		}, end: "acme -0.03, 1 filed"},
		"a count is no part of a price that is not by the segment": {steps: [][2]string{
			{"sent m1 channel=mms segments=3", "acme -0.02"},
			{"sent m2 amount=0.5 via=stated", "acme -0.50"},
			{"queued m2 segments=3 via=stated", "accepted"},
			{"sent m3 channel=rcs segments=2", "acme -0.06"},
		}, end: "acme -0.58, 3 filed"},
		"a category": {steps: [][2]string{
			{"delivered w1 channel=whatsapp as=log", "acme -0.05"},
			{"sent w1 channel=whatsapp terms=marketing", "acme -0.02"},
		}, end: "acme -0.07, 1 filed"},
		"a category that is dearer than free": {steps: [][2]string{
			{"sent v1 channel=viber", "accepted"},
			{"delivered v1 channel=viber terms=marketing", "acme -0.09"},
		}, end: "acme -0.09, 1 filed"},
		"that it was free": {steps: [][2]string{
			{"delivered w1 channel=whatsapp as=log terms=marketing", "acme -0.07"},
			{"sent w1 channel=whatsapp terms=free", "acme 0.07"},
		}, end: "1 filed"},
		"a log ends the wait for terms": {steps: [][2]string{
			{"delivered w1 channel=whatsapp", "accepted"},
			{"read w1 channel=whatsapp as=log", "acme -0.05"},
		}, end: "acme -0.05, 1 filed"},
		"the channel that it fell back to": {steps: [][2]string{
			{"sent m1 channel=rcs segments=5", "acme -0.15"},
			{"failed m1 channel=rcs", "accepted"},
			{"sent m1 channel=sms", "acme 0.14"},
			{"delivered m1 segments=2 channel=sms", "acme -0.01"},
		}, end: "acme -0.02, 1 filed"},
		"the channel that was not stated": {steps: [][2]string{
			{"sent m1 segments=3", "acme -0.03"},
			{"delivered m1 channel=mms", "acme 0.01"},
			{"read m1", "accepted"},
		}, end: "acme -0.02, 1 filed"},
		"a channel with no rate waits for one": {steps: [][2]string{
			{"sent m1 channel=rcs to=+4915112345678", "acme -0.03"},
			{"delivered m1 channel=sms to=+4915112345678", "held no_rate"},
		}, end: "acme -0.03, 1 filed, 1 held"},
	})
}

func TestWhatPicksNoOtherRateBackdatesNoPrice(t *testing.T) {
	w := newWorld()
	w.commit(arrive("delivered m1 in=april"), arrive("delivered v1 channel=viber in=april"))
	for _, prefix := range []string{"", "1"} {
		for i := range w.card[prefix] {
			w.card[prefix][i].Price = money.Must("0.50")
		}
	}
	assert.Equal(t, "acme -0.04", word(w.commit(arrive("sent m1 segments=3 terms=unrated in=february"))[0]))
	assert.Equal(t, "accepted", word(w.commit(arrive("sent v1 channel=viber terms=unrated"))[0]))
}

func TestAMessageThatProvesBillableWaitsForItsRate(t *testing.T) {
	w := newWorld()
	delete(w.card, "")
	w.commit(arrive("sent w1 via=twilio"), arrive("queued w1 channel=whatsapp via=twilio"), arrive("delivered w2 channel=whatsapp as=log terms=assumed"))
	assert.Equal(t, "held no_rate", word(w.commit(arrive("delivered w1 via=twilio"))[0]))
	assert.Equal(t, "held no_rate", word(w.commit(arrive("sent w2 channel=whatsapp terms=service"))[0]))
}

func TestALogsCountWaitsForFinance(t *testing.T) {
	for later, want := range map[string]string{"sent m1 channel=rcs segments=1": "accepted", "sent m1 channel=sms segments=2": "acme 0.01"} {
		w := newWorld()
		w.commit(arrive("delivered m1 channel=rcs segments=1 in=february"))
		books, debit := w.open(), w.debit(w.known.Messages[0].ID)
		debit.LoggedSegments = 4
		books.Debits[debit.Message] = debit
		assert.Equal(t, want, word(books.Decide(arrive(later))), later)
	}
}

func TestARowWithNoTimeOfSendingIsCorrectedToo(t *testing.T) {
	w := newWorld()
	w.commit(arrive("delivered m1 in=february"))
	w.known.Messages[0].SentAt = nil
	w.commit(arrive("read m1 in=april"), arrive("sent m1"))
	assert.Equal(t, "acme -0.01, 1 filed", w.end())
}

func TestACostIsNeverAPrice(t *testing.T) {
	for line, want := range map[string]string{
		"sent m1 cost=0.004 via=stated":             "acme -0.01",
		"sent m1 cost=0.004 amount=0.06 via=stated": "acme -0.06",
		"sent m1 cost=0.004 amount=0.06":            "acme -0.01",
		"sent m1 cost=0.004 charge=0.06":            "acme -0.06",
		"sent m1 amount=0.004":                      "acme -0.01",
	} {
		w := newWorld()
		assert.Equal(t, want, word(w.commit(arrive(line))[0]), line)
		assert.Equal(t, "0.004", w.known.Messages[0].Cost.String(), line)
	}
}

func TestAStatusThatLacksItsChannelBillsAsItsMessageDoes(t *testing.T) {
	w := newWorld()
	w.commit(arrive("queued w1 channel=whatsapp via=twilio"))
	assert.Equal(t, "accepted", word(w.commit(arrive("sent w1 from=none to=none via=twilio"))[0]))
	assert.Equal(t, "acme -0.05", word(w.commit(arrive("delivered w1 from=none to=none via=twilio"))[0]))
}
