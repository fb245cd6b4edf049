package smoke

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// clockSkew is how far the server's clock may be from the tester's.
const clockSkew = 5 * time.Minute

const errNoDelivery failure = "The request left no delivery in this database."

// checkDeliveries adds the run's new deliveries to the evidence, and fails unless they and the sandbox's books are as expected.
func (t *trial) checkDeliveries(ctx context.Context, want []verdict) error {
	fresh, err := t.collectEvidence(ctx)
	if err != nil {
		return err
	}
	if len(fresh) == 0 {
		return errNoDelivery
	}
	got := make([]verdict, len(fresh))
	var explanation string
	for i, row := range fresh {
		if got[i] = (verdict{row.Outcome, row.Signal}); !slices.Contains(want, got[i]) {
			explanation = row.Detail
		}
	}
	if sortedList(got) == sortedList(want) {
		_, err := t.books(ctx)
		return err
	}
	if got[0].outcome == event.RejectedSignature {
		explanation += fmt.Sprintf(" The request was signed for %s; check that the server's public URL is the same, and that no proxy changes requests.", t.endpoint())
	}
	return failure(strings.TrimSpace(fmt.Sprintf("The outcome was %s, and should have been %s. %s", sortedList(got), sortedList(want), explanation)))
}

// sandboxTotals is what the tables hold for the sandbox.
type sandboxTotals struct {
	Balance money.Amount `db:"balance"`
	Sum     money.Amount `db:"sum"`
	// Entries leaves out the funding. Subjects is how many messages or payments they are for.
	Entries   int `db:"entries"`
	Subjects  int `db:"subjects"`
	InboxRows int `db:"inbox_rows"`
	Threads   int `db:"threads"`
}

// books also runs after every request, so that a second entry is blamed on the step that made it.
func (t *trial) books(ctx context.Context) (string, error) {
	got, err := postgres.Get[sandboxTotals](ctx, t.DB, `
		SELECT (SELECT balance FROM accounts WHERE id = $1), coalesce(sum(amount), 0) AS sum,
			count(event) AS entries, count(DISTINCT coalesce(message::text, payment)) AS subjects,
			(SELECT count(*) FROM messages WHERE account = $1) AS inbox_rows,
			(SELECT count(*) FROM threads WHERE account = $1) AS threads
		FROM entries WHERE account = $1`, t.run.Sandbox)
	if err != nil {
		return "", err
	}
	count, balance := len(t.posted), funding
	for _, amount := range t.posted {
		balance = balance.Add(amount)
	}
	inboxRows, each := 0, "one credit"
	if t.traits().Messages {
		inboxRows, each = count, "one debit and one inbox row"
	}
	switch {
	case got.Entries != count || got.Subjects != count:
		return "", failf("Each %s should have one entry. Sent: %d. Entries: %d.", t.noun(), count, got.Entries)
	case got.InboxRows != inboxRows || got.Threads != len(t.threads):
		return "", failf("Inbox rows: %d, and should be %d. Threads: %d, and should be %d.", got.InboxRows, inboxRows, got.Threads, len(t.threads))
	case !got.Balance.Equal(balance) || !got.Sum.Equal(balance):
		return "", failf("The balance is %s and its entries add up to %s. Both should be %s.", got.Balance, got.Sum, balance)
	}
	return fmt.Sprintf("Each of the %d %ss has %s. The balance went from %s %s to exactly %s.", count, t.noun(), each, currency, funding, got.Balance), nil
}

type tally struct {
	Outcome    event.Outcome `db:"outcome"`
	Counted    int           `db:"counted"`
	Deliveries int           `db:"deliveries"`
}

// tallies pairs the smoke counters with the deliveries of every recent run. Both are written in one transaction,
// but a cluster shows another run's commit on each node at its own moment, so a difference is read again.
func (t *trial) tallies(ctx context.Context) ([]tally, error) {
	const looks, pause = 10, 50 * time.Millisecond
	since := t.run.StartedAt.Add(-clockSkew).Truncate(time.Minute)
	for look := 1; ; look++ {
		tallies, err := postgres.Select[tally](ctx, t.DB, `
			WITH stored AS MATERIALIZED (
				SELECT outcome, count(*) FROM delivery_rows WHERE id >= $3 AND source = $1 AND origin = 'smoke' AND outcome = ANY ($4) GROUP BY outcome)
			SELECT named AS outcome, coalesce((SELECT count FROM stored WHERE outcome = named), 0) AS deliveries,
				(SELECT coalesce(sum(count), 0) FROM counters WHERE minute >= $2 AND source = $1 AND origin = 'smoke' AND outcome = named) AS counted
			FROM unnest($4::text[]) named`, t.source.Name, since, ident.Floor[ident.Delivery](since), postgres.Array(event.Outcomes))
		if err != nil || look == looks || !slices.ContainsFunc(tallies, func(one tally) bool { return one.Counted != one.Deliveries }) {
			return tallies, err
		}
		time.Sleep(pause)
	}
}

func (t *trial) counters(ctx context.Context) (string, error) {
	tallies, err := t.tallies(ctx)
	if err != nil {
		return "", err
	}
	own := map[event.Outcome]int{}
	for _, row := range t.run.Evidence.V {
		own[row.Outcome]++
	}
	var counted []string
	for _, tally := range tallies {
		if tally.Counted != tally.Deliveries {
			return "", failf("The counter for %s says %d, and the deliveries with that outcome number %d.", tally.Outcome, tally.Counted, tally.Deliveries)
		}
		if own[tally.Outcome] > 0 {
			counted = append(counted, fmt.Sprint(own[tally.Outcome], " ", tally.Outcome))
		}
	}
	return "Counted apart from the provider's traffic: " + strings.Join(counted, ", ") + ".", nil
}
