package incident

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// extra is an entry that should not be there.
type extra struct {
	ID         ID           `db:"id" json:"id"`
	Kind       Kind         `db:"kind" json:"kind"`
	Source     ident.Source `db:"source" json:"source"`
	SubjectID  string       `db:"subject_id" json:"subject_id"`
	ExtraEntry ident.Entry  `db:"extra_entry" json:"extra_entry"`
	FirstEntry ident.Entry  `db:"first_entry" json:"first_entry"`
}

// opener opens the incidents of one search. Staff get one alert for each source, however many incidents it has.
type opener struct {
	db      *sqlx.DB
	opened  int
	alerted map[ident.Source]bool
}

func newOpener(db *sqlx.DB) *opener { return &opener{db: db, alerted: map[ident.Source]bool{}} }

// open stores the incidents, pauses their sources and alerts staff, together or not at all.
func (o *opener) open(ctx context.Context, batch []extra) error {
	if len(batch) == 0 {
		return nil
	}
	for i := range batch {
		batch[i].ID = ident.New[ID]()
	}
	var stored []extra
	err := postgres.InTx(ctx, o.db, "opening incidents", func(tx *postgres.Tx) (err error) {
		stored, err = postgres.Select[extra](ctx, tx, `
			WITH opened AS (`+postgres.InsertRows[extra]("incidents", "$1")+`
				ON CONFLICT (extra_entry) DO NOTHING RETURNING `+postgres.Columns[extra]()+`
			) `+postgres.SelectFrom[extra]("opened")+`ORDER BY source, id`, postgres.Rows(batch))
		for i := 0; i < len(stored) && err == nil; i++ {
			if i == 0 || stored[i].Source != stored[i-1].Source {
				err = o.pauseAndAlert(ctx, tx, stored[i])
			}
		}
		return err
	})
	if err == nil {
		o.opened += len(stored)
	}
	return err
}

// pauseAndAlert pauses the source of a new incident, and alerts staff.
func (o *opener) pauseAndAlert(ctx context.Context, tx *postgres.Tx, first extra) error {
	what := first.Kind.Describe(first.SubjectID)
	err := source.SetPaused(ctx, tx, audit.System, first.Source, true, fmt.Sprintf("Incident %s: %s", first.ID, what))
	// A source that is paused already, or missing from a damaged database, needs no pause.
	if err != nil && !fault.Is(err, fault.KindConflict) && !fault.Is(err, fault.KindNotFound) {
		return err
	}
	if o.alerted[first.Source] {
		return nil
	}
	o.alerted[first.Source] = true
	err = outbox.Raise(ctx, tx, outbox.Alert{
		Type: outbox.IncidentOpened, Subject: first.ID.String(), Source: first.Source, Path: "/incidents",
		Summary: fmt.Sprintf("%s The source %s is paused, and holds its events until an operator resumes it.", what, first.Source),
	})
	if err != nil {
		return err
	}
	return audit.Record(ctx, tx, audit.System, "incident.open", first.ID.String(), what)
}
