// Package readiness says, from evidence in the database, whether a source has been
// shown to be safe against duplicates. Until it has, the source is a draft.
package readiness

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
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
	// Run is the newest. Outdated says why it no longer applies, if it does not.
	Run           smoke.ID
	Outdated      string
	OpenIncidents int
	// RealReplay is the delivery made by a forced replay of a real event that had its entry already, and got no second.
	RealReplay ident.Delivery
	// SecretProved is set if a secret with no expiry has verified a real request since the last secret was added,
	// and the source is not refusing requests now.
	SecretProved  bool
	MissingGuards []verify.Guard
	// CountsAssumed is set if recent debits are still priced as one segment because their counts are unknown.
	CountsAssumed bool
}

// Ready is true when all six questions have a yes, and its debits do not stay assumed.
func (s Summary) Ready() bool {
	return s.Smoke == Green && s.RealReplay != "" && s.SecretProved && s.OpenIncidents == 0 && len(s.MissingGuards) == 0 && !s.CountsAssumed
}

// Summaries sums up the named sources, or all of them.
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
		ReadingBack   bool           `db:"reading_back"`
	}
	rows, err := postgres.Select[row](ctx, q, `
		SELECT `+postgres.ColumnsOf[source.Source]("s")+`, run.id AS run, coalesce(run.result, '') AS result, coalesce(run.public_url, '') AS run_url,
			coalesce(run.settings_changed_at, s.created_at) AS run_settings,
			(SELECT count(*) FROM incident_states WHERE source = s.name AND state = 'open') AS open_incidents,
			(SELECT delivery FROM replays WHERE source = s.name AND NOT sandbox AND outcome = 'duplicate'
				AND (debits_before, debits_after, inbox_rows_before, inbox_rows_after) = (1, 1, 1, 1) ORDER BY delivery DESC LIMIT 1) AS real_replay,
			coalesce((SELECT max(proved_at) FILTER (WHERE expires_at IS NULL) >= max(created_at) FROM source_secrets
			WHERE source = s.name AND purpose = 'signing' AND revoked_at IS NULL AND coalesce(expires_at > now(), true)), false) AS secret_proved,
			EXISTS (SELECT FROM readback_keys LEFT JOIN readbacks USING (source) WHERE source = s.name AND alarming IS NOT true) AS reading_back
		FROM sources s LEFT JOIN LATERAL (
			SELECT id, result, public_url, settings_changed_at FROM smoke_runs WHERE source = s.name ORDER BY id DESC LIMIT 1) run ON true
		WHERE cardinality($1::text[]) = 0 OR s.name = ANY ($1)`, postgres.Array(names))
	if err != nil {
		return nil, err
	}
	refusing, err := journal.Refusing(ctx, q)
	if err != nil {
		return nil, err
	}
	missing, err := verify.MissingGuards(ctx, q)
	if err != nil {
		return nil, err
	}
	summaries := make(map[ident.Source]Summary, len(rows))
	for _, row := range rows {
		summary := Summary{
			Source: row.Name, Smoke: Missing, Run: row.Run, OpenIncidents: row.OpenIncidents, RealReplay: row.RealReplay, MissingGuards: missing,
			SecretProved: row.SecretProved && !slices.Contains(refusing, row.Name),
		}
		if summary.CountsAssumed, err = countsAssumed(ctx, q, row.Source, row.ReadingBack); err != nil {
			return nil, err
		}
		if summary.RealReplay == "" {
			if summary.RealReplay, err = replayedPayment(ctx, q, row.Name); err != nil {
				return nil, err
			}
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
	return summaries, nil
}

// SmokeProblem says in a phrase why the smoke test is not green, or "" if it is.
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
