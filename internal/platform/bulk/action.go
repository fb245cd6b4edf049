// Package bulk previews an action on many items, such as a bulk refund, and runs it once it is confirmed.
//
// Both stages run on River, in steps. A step commits together with its progress, so work that
// was cut off goes on where it stopped. Only a preview expires: what is confirmed is finished.
package bulk

import (
	"context"
	"time"

	"github.com/lib/pq"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
)

// State is an action's stage.
type State string

// The states. A person moves Ready on, and the worker moves Previewing and Running.
const (
	Previewing State = "previewing"
	Ready      State = "ready"
	Running    State = "running"
	Finished   State = "finished"
	Cancelled  State = "cancelled"
	// Expired is a Lasting preview that nobody confirmed in time.
	Expired State = "expired"
)

// Working reports whether the worker is moving the action on.
func (s State) Working() bool { return s == Previewing || s == Running }

// Progress is how far an action has come.
type Progress struct {
	State State `db:"state"`
	// Selected is how many items were previewed, and Items how many of them the preview kept.
	Selected int `db:"selected"`
	Items    int `db:"items"`
	// Done is how many have been previewed or, once it is confirmed, acted on.
	Done int `db:"done"`
	// Each is set when its stage ends.
	Preview postgres.JSON[Totals] `db:"preview"`
	Report  postgres.JSON[Totals] `db:"report"`
	// Problem says why it is waiting, or ended where nobody asked it to.
	Problem string `db:"problem"`
}

// Complete reports whether it has finished, or its preview found nothing to do.
func (p Progress) Complete() bool { return p.State == Finished || p.Items == 0 }

// Totals is what the action would do or, once it has finished, what it did.
func (p Progress) Totals() Totals {
	if p.State == Finished {
		return p.Report.V
	}
	return p.Preview.V
}

// Action is one preview, and then its run. Data is whatever else its kind keeps.
type Action[ID ~string, Data any] struct {
	ID   ID                  `db:"id"`
	Data postgres.JSON[Data] `db:"data"`
	Progress
	// Reached is the position of the last item that the stage has dealt with.
	Reached int64 `db:"reached"`
	// Actor confirmed it or, until someone has, asked for the preview.
	Actor       audit.Actor `db:"actor"`
	Reason      string      `db:"reason"`
	CreatedAt   time.Time   `db:"created_at"`
	PreviewedAt *time.Time  `db:"previewed_at"`
	StartedAt   *time.Time  `db:"started_at"`
	EndedAt     *time.Time  `db:"ended_at"`
	// Now is when it was read, by the clock that set the other times.
	Now time.Time
}

// Confirmed reports whether someone has started it.
func (a Action[ID, Data]) Confirmed() bool { return a.StartedAt != nil }

// Kind is one sort of action, whose items each have a Subject.
type Kind[ID ~string, Data, Subject any] struct {
	// Name is stored, and shown in errors.
	Name string
	// MaxItems is the most that one action takes, and TooMany the fault past it.
	MaxItems int
	TooMany  error
	// StepItems bounds a step, and so how long live webhooks wait for its accounts.
	StepItems int
	// Together, if set, keeps a step going past that, for neighbours that are cheaper to deal with at once.
	Together func(a, b Subject) bool
	// Lifetime is how long a preview can be confirmed, and Stale the fault after it.
	Lifetime time.Duration
	Stale    error
	// Again and Empty are the faults of confirming twice, or a preview of nothing. Without one, that does nothing.
	Again, Empty error
	// Lasting previews are part of another record. When they expire they lose their subjects, and the rest stays.
	Lasting bool
	// Kept is how long a finished action stays. Zero is for good.
	Kept time.Duration
	// AfterStage, if set, is called as the preview or the run ends.
	AfterStage func(context.Context, *postgres.Tx, Action[ID, Data]) error
}

func (Kind[ID, Data, Subject]) selectActions() string {
	return `SELECT ` + postgres.Columns[Action[ID, Data]]() + `, clock_timestamp() AS now FROM bulk_actions `
}

// Get returns an action.
func (k Kind[ID, Data, Subject]) Get(ctx context.Context, q postgres.Querier, id ID) (Action[ID, Data], error) {
	return k.find(ctx, q, id, "")
}

func (k Kind[ID, Data, Subject]) find(ctx context.Context, q postgres.Querier, id ID, locking string) (Action[ID, Data], error) {
	return postgres.Find[Action[ID, Data]](ctx, q, k.Name, k.selectActions()+`WHERE id = $1 AND kind = `+pq.QuoteLiteral(k.Name)+locking, id)
}

// List returns a page of a kind's actions, newest first, each as a Row.
func List[Row any, ID ~string, Data, Subject any](
	ctx context.Context, q postgres.Querier, k Kind[ID, Data, Subject], page query.Page, id func(Row) ID,
) (query.List[Row], error) {
	var where postgres.Where
	where.And("kind = ?", k.Name)
	return query.Newest(ctx, q, k.selectActions(), &where, "id", page, id)
}

// Moment is how long a page waits for a stage to end. Most end this soon, so the user need not reload.
const Moment = 2 * time.Second

// Await returns the action once its stage has ended or a step has failed, or in its current state after the timeout.
func (k Kind[ID, Data, Subject]) Await(ctx context.Context, q postgres.Querier, id ID, timeout time.Duration) (Action[ID, Data], error) {
	for deadline := time.Now().Add(timeout); ; time.Sleep(50 * time.Millisecond) {
		if a, err := k.Get(ctx, q, id); err != nil || !a.State.Working() || a.Problem != "" || time.Now().After(deadline) {
			return a, err
		}
	}
}
