// Package readiness says, from evidence in the database, whether a source has been
// shown to be safe against duplicates. Until it has, the source is a draft.
package readiness

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// SmokeState is what a source's newest smoke run says of it now.
type SmokeState string

// The states.
const (
	Green   SmokeState = "green"
	Red     SmokeState = "red"
	Stale   SmokeState = "stale"
	Missing SmokeState = "missing"
)

// Summary is what decides whether a source is a draft.
type Summary struct {
	Source ident.Source
	Smoke  SmokeState
	// Run is the newest. Outdated says why it no longer speaks for the source, if it does not.
	Run           smoke.ID
	Outdated      string
	OpenIncidents int
	// RealReplay is the delivery made by a forced replay of a real event that had its entry already, and got no second.
	RealReplay ident.Delivery
	// SecretProved is set where a real request has passed under a secret that is to stay, since the last one was added, and requests still do.
	SecretProved  bool
	MissingGuards []verify.Guard
	// CountsAssumed is set where recent debits are still priced as one segment for want of a count, and nothing is about to tell it.
	CountsAssumed bool
}

// Ready is true when all six questions have a yes, and its debits do not stay assumed.
func (s Summary) Ready() bool {
	return s.Smoke == Green && s.RealReplay != "" && s.SecretProved && s.OpenIncidents == 0 && len(s.MissingGuards) == 0 && !s.CountsAssumed
}

// Summaries sums up the named sources, or all of them, in two queries.
func Summaries(ctx context.Context, q postgres.Querier, publicURL string, names ...ident.Source) (map[ident.Source]Summary, error) {
	type row struct {
		source.Source
		Run           smoke.ID       `db:"run"`
		Result        smoke.Result   `db:"result"`
		RunURL        string         `db:"run_url"`
		RunSettings   time.Time      `db:"run_settings"`
		OpenIncidents int            `db:"open_incidents"`
		RealReplay    ident.Delivery `db:"real_replay"`
		SecretProved  bool           `db:"secret_proved"`
		CountsAssumed bool           `db:"counts_assumed"`
	}
	// A credited payment stands in for a debit only where the source's recent traffic has no messages.
	rows, err := postgres.Select[row](ctx, q, `
		SELECT `+postgres.ColumnsOf[source.Source]("s")+`, run.id AS run, coalesce(run.result, '') AS result, coalesce(run.public_url, '') AS run_url,
			coalesce(run.settings_changed_at, s.created_at) AS run_settings,
			(SELECT count(*) FROM incident_states WHERE source = s.name AND state = 'open') AS open_incidents,
			(SELECT delivery FROM replays r
			WHERE source = s.name AND NOT sandbox AND outcome = 'duplicate' AND CASE
				WHEN inbox_rows_after > 0 THEN (debits_before, debits_after, inbox_rows_before, inbox_rows_after) = (1, 1, 1, 1)
				ELSE (SELECT entry FROM payments WHERE id = (SELECT payment FROM events WHERE id = r.event)) IS NOT NULL
					AND NOT EXISTS (SELECT FROM (`+recent("s.name", event.Accepted, "true")+`) d WHERE (SELECT message FROM events WHERE id = d.event) IS NOT NULL)
				END
			ORDER BY delivery DESC LIMIT 1) AS real_replay,
			coalesce((SELECT max(proved_at) FILTER (WHERE expires_at IS NULL) >= max(created_at) FROM source_secrets
			WHERE source = s.name AND purpose = 'signing' AND revoked_at IS NULL AND coalesce(expires_at > now(), true)), false)
				AND NOT `+journal.Refusing("s.name")+` AS secret_proved,
			EXISTS (
				SELECT FROM (`+recent("s.name", event.Accepted, `id < CASE WHEN s.provider = ANY ($2) AND NOT EXISTS (
					SELECT FROM readback_keys LEFT JOIN readbacks USING (source) WHERE source = s.name AND alarming IS NOT true) THEN $3::uuid ELSE $4 END`)+`) d
				JOIN events ev ON ev.id = d.event JOIN messages m ON m.id = ev.message JOIN entries e ON e.id = m.entry
				WHERE `+ledger.StillAssumed+` AND (SELECT refunded_by FROM standing(e.id)) IS NULL) AS counts_assumed
		FROM sources s LEFT JOIN LATERAL (
			SELECT id, result, public_url, settings_changed_at FROM smoke_runs WHERE source = s.name ORDER BY id DESC LIMIT 1) run ON true
		WHERE cardinality($1::text[]) = 0 OR s.name = ANY ($1)`,
		postgres.Array(names), postgres.Array(readBackers()), ident.Floor[ident.Delivery](time.Now().Add(time.Hour)), ident.Floor[ident.Delivery](time.Now().Add(-countPatience)))
	if err != nil {
		return nil, err
	}
	missing, err := verify.MissingGuards(ctx, q)
	summaries := make(map[ident.Source]Summary, len(rows))
	for _, row := range rows {
		summary := Summary{
			Source: row.Name, Smoke: Missing, Run: row.Run, OpenIncidents: row.OpenIncidents, RealReplay: row.RealReplay, MissingGuards: missing,
			SecretProved: row.SecretProved, CountsAssumed: row.CountsAssumed,
		}
		if row.Run != "" {
			summary.Smoke = SmokeState(row.Result)
			summary.Outdated = smoke.Run{PublicURL: row.RunURL, SettingsChangedAt: row.RunSettings}.Outdated(row.Source, publicURL)
		}
		if summary.Smoke == Green && summary.Outdated != "" {
			summary.Smoke = Stale
		}
		summaries[row.Name] = summary
	}
	return summaries, err
}

// A later event or a read-back has this long to state a count. No later event of a provider that needs reading back ever does.
const countPatience = 15 * time.Minute

func readBackers() (names []provider.Name) {
	for _, format := range catalog.All() {
		if _, reads := format.(provider.ReadBacker); reads {
			names = append(names, format.Traits().Name)
		}
	}
	return names
}

// recent selects the newest deliveries that a provider sent with one outcome, and for accepted
// the released and recovered ones too. The bound keeps a search among them quick.
func recent(source string, outcome event.Outcome, condition string) string {
	origins := `'{provider}'::text[]`
	if outcome == event.Accepted {
		origins = journal.Real
	}
	return `SELECT run.id, run.event, run.signal FROM unnest(` + origins + `) each_origin, LATERAL (
		SELECT id, event, signal FROM deliveries WHERE source = ANY (ARRAY[` + source + `::text]) AND outcome = '` + string(outcome) + `'
			AND origin = each_origin AND ` + condition + ` ORDER BY source DESC, id DESC LIMIT 200) run`
}

// SmokeProblem says in a phrase why the smoke test does not vouch for the source, or "" if it does.
func (s Summary) SmokeProblem() string {
	switch s.Smoke {
	case Missing:
		return "the smoke test has never been run"
	case Red:
		return "the last smoke test was red"
	case Stale:
		return "the smoke test is stale: " + s.Outdated
	default:
		return ""
	}
}
