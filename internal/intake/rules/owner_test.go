package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestAMessageBelongsToTheOwnerOfItsTime(t *testing.T) {
	tellAll(t, map[string]story{
		"however late it comes": {steps: [][2]string{
			{"sent m1 from=moved in=february", "globex -0.008"},
			{"sent m2 from=moved", "acme -0.01"},
		}, end: "acme -0.01, globex -0.008, 2 filed"},
		"between two owners it is nobody's": {steps: [][2]string{
			{"sent m1 from=returned in=february", "held unknown_account"},
			{"sent m2 from=returned in=april", "globex -0.008"},
		}, end: "globex -0.008, 1 filed, 1 held"},
		"a receipt after the move waits for the sending": {steps: [][2]string{
			{"delivered m1 from=moved in=february via=twilio", "held unknown_account"},
			{"sent m1 from=moved via=twilio", "acme -0.01"},
		}, end: "acme -0.01, 1 filed"},
		"long after the move it need not": {steps: [][2]string{
			{"delivered m1 from=moved in=april via=twilio", "globex -0.008"},
		}, end: "globex -0.008, 1 filed"},
		"a status may say when its message began": {steps: [][2]string{
			{"delivered m1 from=moved in=february began=january", "acme -0.01"},
		}, end: "acme -0.01, 1 filed"},
		"an earlier event takes back what is not paid for": {steps: [][2]string{
			{"failed m1 from=moved in=february", "accepted"},
			{"sent m1 from=moved", "acme -0.01"},
		}, end: "acme -0.01, 1 filed"},
		"and never gives its text to one who has paid": {steps: [][2]string{
			{"delivered m1 from=moved in=february", "globex -0.008"},
			{"sent m1 from=moved letters=5", "conflict message_differs"},
		}, end: "globex -0.008, 1 filed", otherEnds: []string{"acme -0.01, 1 filed"}},
		"a log's row from a shared sender waits for an account": {steps: [][2]string{
			{"sent m1 guest=globex", "held unknown_account"},
			{"queued m1 account=globex", "accepted"},
		}, end: "globex -0.008, 1 filed"},
		"and a webhook that names none waits with it": {steps: [][2]string{
			{"sent m1 guest=globex letters=5", "held unknown_account"},
			{"delivered m1", "held unknown_account"},
		}, end: "2 held", otherEnds: []string{"acme -0.01, 1 filed"}},
		"a guest who has become the owner is none": {steps: [][2]string{
			{"sent m1 guest=acme", "acme -0.01"},
		}, end: "acme -0.01, 1 filed"},
		"a failure after the move waits, as a receipt does": {steps: [][2]string{
			{"failed m1 from=moved in=february via=twilio letters=5", "held unknown_account"},
		}, end: "1 held"},
		"a date alone is enough on any day but that of a move": {steps: [][2]string{
			{"sent m1 from=noon as=day", "acme -0.01"},
			{"sent m2 from=noon as=day in=february", "held unknown_account"},
		}, end: "acme -0.01, 1 filed, 1 held"},
		"and gives way to a time of that day": {steps: [][2]string{
			{"delivered m1 from=noon as=day in=february", "held unknown_account"},
			{"sent m1 from=noon in=evening", "globex -0.008"},
		}, end: "globex -0.008, 1 filed"},
		"a status with no addresses joins its message": {steps: [][2]string{
			{"delivered m1 from=none to=none", "held unknown_message"},
			{"queued m1", "accepted"},
		}, end: "acme -0.01, 1 filed"},
		"and is never priced without its recipient": {steps: [][2]string{
			{"failed m1 to=none account=acme", "accepted"},
			{"sent m1 to=none account=acme channel=rcs", "held unknown_message"},
		}, end: "1 filed, 1 held"},
	})
}

func TestAHeldEventSpeaksForItsMessage(t *testing.T) {
	for _, row := range []struct{ held, next, want string }{
		{"sent m1 from=moved channel=fax", "queued m1 from=moved in=february channel=sms", "acme -0.01, 1 filed"},
		{"sent m1 account=globex channel=fax", "queued m1 channel=sms", "globex -0.008, 1 filed"},
		{"sent m1 account=ghost", "delivered m1", "2 held"},
	} {
		w := newWorld()
		w.commit(arrive(row.held))
		w.commit(arrive(row.next))
		w.release()
		assert.Equal(t, row.want, w.end(), row)
	}
}

func TestARulingDecidesForTheWholeMessage(t *testing.T) {
	for _, row := range []struct {
		ruling journal.Ruling
		want   string
	}{
		{journal.Ruling{Account: "globex"}, "globex -0.008, 1 filed"},
		{journal.Ruling{Dismissal: "a test"}, "nothing"},
	} {
		w := newWorld()
		w.commit(arrive("sent m1 account=globexx"))
		row.ruling.MessageID, row.ruling.Namespace = "m1", "card"
		w.known.Rulings = append(w.known.Rulings, row.ruling)
		w.release()
		for _, later := range []string{"delivered m1 account=globexx", "read m1 account=acme", "undelivered m1"} {
			assert.NotEqual(t, event.Conflict, w.commit(arrive(later))[0].Outcome, later)
		}
		assert.Equal(t, row.want, w.end())
	}
}
