package overview

import (
	"context"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Attention is what waits for staff now.
type Attention struct {
	Held          int `db:"held"`
	Conflicts     int `db:"conflicts"`
	OpenIncidents int `db:"open_incidents"`
	OpenReviews   int `db:"open_reviews"`
	Overdrawn     int `db:"overdrawn"`
	// AwaitingTerms leaves out the last minute's messages, whose terms are on their way.
	AwaitingTerms int `db:"awaiting_terms"`
	// StalledSources are paused, refuse every signature, or cannot be read back.
	StalledSources      int                           `db:"stalled_sources"`
	FailingDestinations int                           `db:"failing_destinations"`
	Refusing            postgres.JSON[[]ident.Source] `db:"refusing"`
	// WorthsDiffer is the payments from before the upgrade that wait for finance.
	WorthsDiffer int
	// Gaps are times in which no webhook could be taken, and that are not reconciled yet.
	Gaps []outage.Gap
	// Restores are those that no admin has checked yet.
	Restores  []outage.Gap
	ReadBacks map[ident.Source]readback.State
}

// ToReconcile counts the gaps, and the lost messages that read-back has found.
func (a Attention) ToReconcile() int {
	count := len(a.Gaps)
	for _, state := range a.ReadBacks {
		count += state.Waiting
	}
	return count
}

// LoadAttention stops each count of rows at most, so that a backlog cannot slow a page. An order keeps a count on its index.
func LoadAttention(ctx context.Context, q postgres.Querier, most int) (Attention, error) {
	count := func(rows string) string { return `(SELECT count(*) FROM (SELECT 1 FROM ` + rows + ` LIMIT $1) found)` }
	refusing, err := journal.Refusing(ctx, q)
	if err != nil {
		return Attention{}, err
	}
	a, err := postgres.Get[Attention](ctx, q, `
		SELECT to_json($2::text[]) AS refusing, `+
		count(`events WHERE state = ANY ('{held}') AND `+event.OutsideSandboxes+` ORDER BY state`)+` AS held, `+
		count(`delivery_rows WHERE outcome = 'conflict' AND origin <> 'smoke' AND reviewed_at IS NULL ORDER BY id DESC`)+` AS conflicts, `+
		count(`reviews WHERE approved_at IS NULL`)+` AS open_reviews, `+
		count(`accounts WHERE balance < -credit_limit AND NOT sandbox`)+` AS overdrawn, `+
		count(`messages WHERE billing = 'awaiting_terms' AND filed_at < now() - interval '1 minute' AND `+event.OutsideSandboxes+` ORDER BY id DESC`)+` AS awaiting_terms, `+
		count(`sources WHERE paused OR name = ANY ($2) OR name IN (SELECT source FROM readbacks WHERE problem <> '')`)+` AS stalled_sources, `+
		count(`destinations WHERE gone OR failing_since IS NOT NULL AND NOT disabled`)+` AS failing_destinations`, most, postgres.Array(refusing))
	if err != nil {
		return a, err
	}
	// Citus cannot plan this view beside a distributed table.
	if a.OpenIncidents, err = postgres.Get[int](ctx, q, `SELECT `+count(`incident_states WHERE state = 'open'`), most); err != nil {
		return a, err
	}
	if a.WorthsDiffer, err = payment.CountDiffering(ctx, q); err != nil {
		return a, err
	}
	if a.ReadBacks, err = readback.States(ctx, q); err != nil {
		return a, err
	}
	if a.Restores, err = outage.Unchecked(ctx, q); err != nil {
		return a, err
	}
	a.Gaps, err = outage.Open(ctx, q)
	return a, err
}
