package story

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Rejection groups the refused, dropped or conflicting deliveries of one outcome under the newest. Open ones are grouped separately.
type Rejection struct {
	journal.Delivery
	// Open is set where nobody has reviewed them, and nothing has made up for them.
	Open  bool
	Count int
}

// claim is the newest of some deliveries that were rejected for the same cause, with what may tie them to a subject.
type claim struct {
	journal.Delivery
	Namespace event.Namespace `db:"namespace"`
	// Stated is the IDs, of those asked for, that they or their requests state.
	Stated postgres.JSON[[]string] `db:"stated"`
	Count  int                     `db:"count"`
}

// keys is the IDs of some subjects and of their events.
type keys struct {
	words  []string
	events []ident.Event
}

func (k *keys) add(own ownEvent) {
	k.words, k.events = append(k.words, own.ProviderEventID), append(k.events, own.ID)
}

func (c claim) concerns(namespace event.Namespace, own keys) bool {
	states := slices.ContainsFunc(c.Stated.V, func(word string) bool { return slices.Contains(own.words, word) })
	if slices.Contains(own.events, c.Event) {
		return states || c.Outcome == event.Conflict
	}
	return states && c.Namespace == namespace
}

func loadRejections(ctx context.Context, q postgres.Querier, of []subject, events []ownEvent, records []Record) error {
	all, each := keys{words: providerIDs(of)}, make([]keys, len(of))
	for i, one := range of {
		each[i].words = slices.Clone(one.IDs)
	}
	for _, own := range events {
		all.add(own)
		each[own.Place].add(own)
	}
	claims, err := claimsOf(ctx, q, all)
	if err != nil {
		return err
	}
	open, err := openAmong(ctx, q, claims)
	for i, one := range of {
		for _, claimed := range claims {
			if claimed.concerns(one.Namespace, each[i]) {
				records[i].addRejection(claimed, open[claimed.ID])
			}
		}
	}
	return err
}

// claimsOf returns them newest first. Anyone can send any number of refusals, so the database counts them.
func claimsOf(ctx context.Context, q postgres.Querier, all keys) ([]claim, error) {
	return postgres.Select[claim](ctx, q, `
		WITH d AS MATERIALIZED (`+postgres.SelectFrom[journal.Delivery]("delivery_rows")+`WHERE id = ANY (ARRAY(
			`+journal.Claiming("$1::text[]")+` UNION SELECT id FROM delivery_rows WHERE event = ANY ($2) AND outcome = 'conflict'))),
		`+journal.MakingUp+`,
		mentioning AS MATERIALIZED (SELECT id, mentions FROM requests WHERE mentions ?| $1),
		told AS (
			SELECT `+postgres.ColumnsOf[journal.Delivery]("d")+`, namespace, `+journal.MadeUp+` AS made_up, to_jsonb(ARRAY(
				SELECT word FROM (
					VALUES (d.provider_event_id::text), (d.subject_id)
					UNION SELECT jsonb_array_elements_text((SELECT jsonb_object_agg(id, mentions) FROM mentioning) -> d.request::text)
					WHERE d.event IS NULL AND `+journal.MintedWith("d.id", "d.request")+`) words (word)
				WHERE word = ANY ($1) ORDER BY word)) AS stated
			FROM d JOIN sources ON name = d.source),
		counted AS (
			SELECT `+postgres.ColumnsOf[journal.Delivery]("told")+`, namespace, stated, count(*) OVER alike, max(id) OVER alike AS newest FROM told
			WINDOW alike AS (PARTITION BY namespace, stated, outcome, origin, reviewed_at IS NULL, made_up, CASE WHEN event = ANY ($2) THEN event END))
		SELECT `+postgres.ColumnsOf[journal.Delivery]("counted")+`, namespace, stated, count FROM counted WHERE id = newest ORDER BY id DESC`,
		postgres.Array(all.words), postgres.Array(all.events))
}

func openAmong(ctx context.Context, q postgres.Querier, claims []claim) (map[ident.Delivery]bool, error) {
	open := map[ident.Delivery]bool{}
	deliveries := make([]journal.Delivery, len(claims))
	for i, claimed := range claims {
		deliveries[i], open[claimed.ID] = claimed.Delivery, claimed.Outcome == event.Conflict && claimed.ReviewedAt == nil
	}
	refusals, err := journal.OpenRefusals(ctx, q, deliveries)
	for _, refusal := range refusals {
		open[refusal.ID] = true
	}
	return open, err
}

// addRejection counts a claim that is older than those before it.
func (r *Record) addRejection(claimed claim, open bool) {
	if at := slices.IndexFunc(r.Rejections, func(t Rejection) bool { return t.Outcome == claimed.Outcome && t.Open == open }); at >= 0 {
		r.Rejections[at].Count += claimed.Count
	} else {
		r.Rejections = append(r.Rejections, Rejection{Delivery: claimed.Delivery, Open: open, Count: claimed.Count})
	}
}
