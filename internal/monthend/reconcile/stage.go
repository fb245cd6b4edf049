package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

// flaw is how much of a row could not be read. It is zero for a valid row.
type flaw int

const (
	// minor is a bad cell that does not affect billing.
	minor flaw = iota + 1
	// unpostable can be compared with a message that is known, but lacks what a lost one needs.
	unpostable
	unreadable
	// wholeGroup is a group message that is known here, in a row that names none of its recipients.
	wholeGroup
)

// reading is one row of a log. Without facts, it is a payment that brought no money.
type reading struct {
	position sheet.Position
	facts    *event.Facts
	flaw     flaw
	// problem is the first error of the worst flaw. It names the row.
	problem error
}

// note clears the row's error, if it has one, and records it as a flaw of this kind.
func (r *reading) note(row *sheet.Row, kind flaw) {
	if problem := row.ClearFault(); problem != nil && kind > r.flaw {
		r.flaw, r.problem = kind, problem
	}
}

// stager copies rows into the table staged_log, so that memory does not grow with the file.
type stager struct {
	Summary
	window      query.Window
	first, last time.Time
	// firstProblem is that of the first unreadable row, and readable counts the others.
	firstProblem error
	readable     int
	// dated counts the rows whose time is in the window.
	dated int
}

// Its indexes keep the joins linear when stale statistics make the planner expect one row on the other side.
const createStagedLog = `
	CREATE TEMPORARY TABLE staged_log (position bigint PRIMARY KEY, message_id id, alias id, inside boolean, rank integer, flaw integer, problem text,
		sender id, account id, occurred_at timestamptz, bare_facts json, facts json, UNIQUE (message_id, position)) ON COMMIT DROP`

func stage(ctx context.Context, tx *postgres.Tx, window query.Window, each func(add func(reading) error) error) (*stager, error) {
	s := &stager{Summary: Summary{Totals: money.Totals{}}, window: window}
	if _, err := tx.ExecContext(ctx, createStagedLog); err != nil {
		return nil, err
	}
	return s, postgres.CopyIn(ctx, tx, "staged_log", func(add func(...any) error) error {
		return each(func(row reading) error {
			if row.facts == nil {
				s.Unpaid++
				return nil
			}
			return add(s.columns(row)...)
		})
	})
}

func (s *stager) columns(row reading) []any {
	facts, bare := row.facts, *row.facts
	var sender address.Address
	var alias, problem string
	var rank int
	if message := facts.Message; message != nil {
		textless := *message
		bare.Message, textless.Text = &textless, ""
		if alias, rank = message.Alias, slices.Index(event.Statuses, message.Status); message.Status.Direction() == event.Outbound {
			sender = message.From
		}
	}
	if row.problem != nil {
		problem = fault.As(row.problem).Message
	}
	return []any{
		row.position, facts.SubjectID(), alias, s.count(row, problem), rank, row.flaw, problem, string(sender), facts.Account, facts.OccurredAt,
		postgres.JSON[event.Facts]{V: bare}, postgres.JSON[*event.Facts]{V: facts},
	}
}

// The rest are in the rows' own list.
const maxOddRowsShown = 20

// count adds the row to the summary, and reports whether to compare it. A row with no time is compared, in case its message was debited.
func (s *stager) count(row reading, problem string) (inside bool) {
	s.Rows++
	if amount, currency := rules.Logged(row.facts); amount != nil {
		s.Totals.Add(currency, *amount)
	}
	if row.flaw != unreadable {
		s.readable++
	} else if s.firstProblem == nil {
		s.firstProblem = row.problem
	}
	if at := row.facts.OccurredAt; !at.IsZero() {
		if s.first.IsZero() || at.Before(s.first) {
			s.first = at
		}
		if at.After(s.last) {
			s.last = at
		}
		if at.Before(s.window.From) || !at.Before(s.window.To) {
			s.OutsideWindow++
			return false
		}
		s.dated++
	}
	if problem != "" {
		if s.Odd++; s.Odd <= maxOddRowsShown {
			s.OddRows = append(s.OddRows, problem)
		}
	}
	return true
}

// refusal rejects a file with nothing to compare. It would look like a log with no lost messages, and close an outage.
func (s *stager) refusal() error {
	switch {
	case s.Rows == 0:
		return fault.Invalid("file", "has no payment that succeeded in this source's mode, live or test")
	case s.readable == 0:
		return s.firstProblem
	case s.dated == 0 && !s.last.IsZero():
		return fault.Invalid("file", "has no row in the window; its rows run from %s to %s UTC", s.first.Format(time.DateTime), s.last.Format(time.DateTime))
	}
	return nil
}
