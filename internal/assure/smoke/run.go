// Package smoke proves on a running installation that a source is safe against
// duplicates. It posts signed requests to the source's public URL, on behalf of a
// sandbox account, and checks the tables after each step.
//
// Tester.Run is the entry point, and steps.go has the script.
package smoke

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// ID names a run.
type ID = ident.ID[idKind]

type idKind struct{}

func (idKind) Prefix() string { return "smk_" }

// Result is a run's verdict.
type Result string

// The results.
const (
	Green Result = "green"
	Red   Result = "red"
)

// StepName is a stored code.
type StepName string

// The steps, in order.
const (
	StepSource      StepName = "source_running"
	StepConstraints StepName = "constraints"
	StepFirst       StepName = "first_event"
	StepRetry       StepName = "retry"
	StepCopies      StepName = "copies_at_once"
	StepNewEventID  StepName = "new_event_id"
	StepInbound     StepName = "inbound_twice"
	StepReserved    StepName = "reservation"
	StepStale       StepName = "stale"
	StepTampered    StepName = "tampered"
	StepUnknownType StepName = "unknown_type"
	StepReplay      StepName = "forced_replay"
	StepBooks       StepName = "books"
	StepCounters    StepName = "counters"
)

// StepResult is how a step ended.
type StepResult string

// The results of a step.
const (
	Passed StepResult = "passed"
	Failed StepResult = "failed"
	// NotApplicable is a step that the provider cannot have.
	NotApplicable StepResult = "not_applicable"
	// NotRun follows a failure that left it nothing to prove.
	NotRun StepResult = "not_run"
)

// Step is one thing that a run tried. Its tags are a stored format.
type Step struct {
	Name   StepName   `json:"name"`
	Title  string     `json:"title"`
	Result StepResult `json:"result"`
	Detail string     `json:"detail"`
}

// Run is one finished smoke test.
type Run struct {
	ID     ID           `db:"id" json:"id"`
	Source ident.Source `db:"source" json:"source"`
	// Sandbox is empty where the run ended before it sent anything.
	Sandbox           ident.Account `db:"sandbox" json:"sandbox"`
	PublicURL         string        `db:"public_url" json:"public_url"`
	SettingsChangedAt time.Time     `db:"settings_changed_at" json:"settings_changed_at"`
	Result            Result        `db:"result" json:"result"`
	// Cause is the first failed step's detail.
	Cause      string                    `db:"cause" json:"cause"`
	Steps      postgres.JSON[[]Step]     `db:"steps" json:"steps"`
	Evidence   postgres.JSON[[]Evidence] `db:"evidence" json:"evidence"`
	Actor      audit.Actor               `db:"actor" json:"actor"`
	StartedAt  time.Time                 `db:"started_at" json:"started_at"`
	FinishedAt time.Time                 `db:"finished_at" json:"finished_at"`
}

// Step returns the named step.
func (r Run) Step(name StepName) Step {
	if place := slices.IndexFunc(r.Steps.V, func(step Step) bool { return step.Name == name }); place >= 0 {
		return r.Steps.V[place]
	}
	return Step{Name: name, Result: NotRun}
}

// Outdated says what has changed since the run, or "" if nothing has.
func (r Run) Outdated(current source.Source, publicURL string) string {
	switch {
	case !r.SettingsChangedAt.Equal(current.SettingsChangedAt):
		return "the source's settings or secrets have changed since"
	case r.PublicURL != publicURL:
		return "it was sent to " + r.PublicURL + ", and the public URL is now " + publicURL
	}
	return ""
}

var selectRuns = postgres.SelectFrom[Run]("smoke_runs")

// Get returns one run.
func Get(ctx context.Context, q postgres.Querier, id ID) (Run, error) {
	return postgres.Find[Run](ctx, q, "smoke run", selectRuns+`WHERE id = $1`, id)
}

// List returns a source's runs, newest first.
func List(ctx context.Context, q postgres.Querier, name ident.Source, page query.Page) (query.List[Run], error) {
	var where postgres.Where
	where.And("source = ?", name)
	return query.Newest(ctx, q, selectRuns, &where, "id", page, func(row Run) ID { return row.ID })
}

// AnyGreen reports whether any source has ever passed.
func AnyGreen(ctx context.Context, q postgres.Querier) (bool, error) {
	return postgres.Get[bool](ctx, q, `SELECT EXISTS (SELECT FROM smoke_runs WHERE result = 'green')`)
}
