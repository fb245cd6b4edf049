package intake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Each retry sees the rows of the transaction that won. A group that keeps losing is split, and then conflicts less.
const maxTries = 6

// attempt applies a group so that all of it takes effect, or none.
type attempt func(context.Context, keySet) (*plan, error)

// panicError is a bug that apply survived.
type panicError struct {
	cause any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprint("panic: ", e.cause) }

// apply locks and loads, decides, and writes. Every event reaches the ledger through it.
func apply(ctx context.Context, tx *postgres.Tx, keys keySet, mark journal.Mark) (decided *plan, err error) {
	defer func() {
		// A bug that one event triggers must hold that event, not end the process.
		if cause := recover(); cause != nil {
			err = &panicError{cause, debug.Stack()}
		}
	}()
	k, locked, err := lockAndLoad(ctx, tx, keys)
	if err != nil {
		return nil, err
	}
	decided = decide(k, keys.arrivals)
	return decided, decided.write(ctx, tx, locked, mark)
}

// applyIn applies arrivals in a use case's own transaction, so that its records commit with their effect.
// It takes turns with the committer by the accounts' locks, as another process would.
func (in *Intake) applyIn(ctx context.Context, tx *postgres.Tx, arrivals []*arrival) ([]rules.Result, error) {
	return resultsOf(applyGroup(ctx, in.config.Log, arrivals, func(ctx context.Context, keys keySet) (decided *plan, err error) {
		err = tx.Try(ctx, func() (err error) {
			decided, err = apply(ctx, tx, keys, journal.Mark{})
			return err
		})
		if err == nil {
			tx.AfterCommit(func() { in.metrics.observe(decided) })
		}
		return decided, err
	}))
}

// changeBooks is apply for a change that is not an event, such as a top-up by hand.
func changeBooks(ctx context.Context, tx *postgres.Tx, arrivals []*arrival, change func(*rules.Books) error) error {
	_, err := retryLostRaces(ctx, arrivals, func(ctx context.Context, keys keySet) (*plan, error) {
		changed := &plan{}
		return changed, tx.Try(ctx, func() error {
			k, locked, err := lockAndLoad(ctx, tx, keys)
			if err == nil {
				err = change(k.books)
			}
			if err != nil {
				return err
			}
			changed.Changes = k.books.Changes()
			return changed.write(ctx, tx, locked, journal.Mark{})
		})
	})
	return err
}

// preview decides as a commit would, with no locks. One preview does not know of another, so a
// caller that goes in steps counts each account's message or payment (Posted.Account and SubjectID) once.
func preview(ctx context.Context, q postgres.Querier, arrivals []*arrival) ([]rules.Result, error) {
	k, err := loadUnlocked(ctx, q, arrivals)
	if err == nil {
		err = k.loadPrices(ctx, q, arrivals)
	}
	if err != nil {
		return nil, err
	}
	return resultsOf(decide(k, arrivals).decisions)
}

// applyGroup returns a decision for each arrival. A group that fails is split, so that one bad event fails no other.
func applyGroup(ctx context.Context, log *slog.Logger, arrivals []*arrival, try attempt) []decision {
	decided, err := retryLostRaces(ctx, arrivals, try)
	if bug, panicked := errors.AsType[*panicError](err); panicked {
		log.Error("applying a group panicked", "deliveries", len(arrivals), "error", bug, "stack", string(bug.stack))
	}
	switch {
	case err == nil:
		return decided.decisions
	case errors.Is(err, errLocked):
		return failAll(arrivals, err)
	case postgres.Unavailable(err), ctx.Err() != nil:
	case len(arrivals) > 1:
		half := len(arrivals) / 2
		return append(applyGroup(ctx, log, arrivals[:half], try), applyGroup(ctx, log, arrivals[half:], try)...)
	case arrivals[0].Facts != nil && !arrivals[0].Failed:
		log.Error("holding an event that could not be applied", "delivery", arrivals[0].Delivery.ID, "error", err)
		arrivals[0].Failed = true
		return applyGroup(ctx, log, arrivals, try)
	}
	log.Error("a group was not committed", "deliveries", len(arrivals), "error", err)
	return failAll(arrivals, err)
}

func failAll(arrivals []*arrival, err error) []decision {
	decisions := make([]decision, len(arrivals))
	for i := range decisions {
		decisions[i].err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return decisions
}

func retryLostRaces(ctx context.Context, arrivals []*arrival, try attempt) (*plan, error) {
	keys := keysOf(arrivals)
	for tries := 1; ; tries++ {
		decided, err := try(ctx, keys)
		lost := postgres.LostRace(err) || errors.Is(err, journal.ErrHoldChanged) || errors.Is(err, errUnlockedAccount)
		if !lost || tries >= maxTries {
			return decided, err
		}
		keys.searchAccounts = true
	}
}
