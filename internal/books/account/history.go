package account

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// History is who has owned one of our addresses, and when.
type History struct {
	Address address.Address
	// Tenures is newest first.
	Tenures []Tenure
}

// Present is nil while nobody owns the address.
func (h History) Present() *Tenure {
	if len(h.Tenures) == 0 || h.Tenures[0].Until != nil {
		return nil
	}
	return &h.Tenures[0]
}

// GetHistory finds an address that has or had an owner. It takes the stored
// spelling too, as an earlier release stored some that are now read otherwise or refused.
func GetHistory(ctx context.Context, q postgres.Querier, typed string) (History, error) {
	parsed, err := address.Parse("address", typed)
	if err != nil {
		return History{}, err
	}
	for _, spelling := range []address.Address{address.Address(typed), parsed} {
		if history, err := readHistory(ctx, q, spelling); err != nil || len(history.Tenures) > 0 {
			return history, err
		}
	}
	return History{}, fault.NotFound("there is no number %q", parsed)
}

func readHistory(ctx context.Context, q postgres.Querier, number address.Address) (History, error) {
	tenures, err := postgres.Select[Tenure](ctx, q, postgres.SelectFrom[Tenure]("tenures")+`WHERE address = $1 ORDER BY since DESC NULLS LAST`, number)
	return History{Address: number, Tenures: tenures}, err
}

// allNumbers is a lock that a change to one number shares, and an import holds
// alone: PostgreSQL has no room for a lock on each number of a file.
const allNumbers = `hashtext('hookledger numbers')`

func lockAllNumbers(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(`+allNumbers+`)`)
	return err
}

func lockHistory(ctx context.Context, tx *postgres.Tx, number address.Address) (History, error) {
	_, err := tx.ExecContext(ctx,
		`SELECT pg_advisory_xact_lock_shared(`+allNumbers+`), pg_advisory_xact_lock(`+allNumbers+`, hashtext($1))`, number)
	if err != nil {
		return History{}, err
	}
	history, err := readHistory(ctx, tx, number)
	if err != nil || len(history.Tenures) == 0 {
		return history, err
	}
	return history, checkClocks(ctx, tx)
}

// checkClocks keeps a server whose clock has stepped from dating a change of owner, which would give one customer another's messages.
func checkClocks(ctx context.Context, q postgres.Querier) error {
	shown, err := clock.Look(ctx, q)
	if err == nil && shown.Ahead.Abs() > time.Hour {
		return fault.Conflict("the clocks of the server and the database differ by %s, so a change of owner cannot be dated; set them right first", shown.Ahead.Abs())
	}
	return err
}

// now is the clock that stamps webhooks as they arrive, which the database's may differ from.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// now stays after the last change, even where this server's clock is behind the one that made it.
func (h History) now() time.Time {
	at := now()
	for _, tenure := range h.Tenures {
		for _, changed := range []*time.Time{tenure.Since, tenure.Until} {
			if changed != nil && !at.After(*changed) {
				at = changed.Add(time.Microsecond)
			}
		}
	}
	return at
}

// start is when a new tenure begins, or nil for the beginning.
func (h History) start(asked time.Time) (*time.Time, error) {
	switch now := h.now(); {
	case asked.IsZero() && len(h.Tenures) > 0:
		return &now, nil
	case !asked.After(Beginning):
		return nil, nil //nolint:nilnil // As the table has it.
	case asked.After(now):
		return nil, fault.Invalid("since", "is in the future, as it is now %s; make the change when it is due", now.Format(time.RFC3339))
	}
	return new(asked.UTC().Truncate(time.Microsecond)), nil
}

// give makes an account the owner from a time on, whoever had the address in that time.
func (h History) give(ctx context.Context, tx *postgres.Tx, owner ident.Account, asked time.Time) (Number, error) {
	since, err := h.start(asked)
	if err != nil {
		return Number{}, err
	}
	_, err = tx.ExecContext(ctx, `
		DELETE FROM tenures WHERE address = $1 AND ($2::timestamptz IS NULL OR since >= $2 OR (account = $3 AND until IS NULL))`, h.Address, since, owner)
	if err != nil {
		return Number{}, err
	}
	_, err = tx.ExecContext(ctx, `UPDATE tenures SET until = $2 WHERE address = $1 AND (until IS NULL OR until > $2)`, h.Address, since)
	if err != nil {
		return Number{}, err
	}
	return postgres.Get[Number](ctx, tx,
		`INSERT INTO tenures (address, account, since) VALUES ($1, $2, $3) RETURNING `+postgres.Columns[Number](), h.Address, owner, since)
}

func (h History) end(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `UPDATE tenures SET until = $2 WHERE address = $1 AND until IS NULL`, h.Address, h.now())
	return err
}

// cutShort describes the tenures that a new one shortens, so that they can be restored from the audit log.
func (h History) cutShort(since *time.Time) string {
	var words strings.Builder
	for _, was := range h.Tenures {
		if since != nil && was.Until != nil && !was.Until.After(*since) {
			break
		}
		fmt.Fprintf(&words, "; was %s's since %s", was.Account, sinceInWords(was.Since))
		if was.Until != nil {
			words.WriteString(" until " + sinceInWords(was.Until))
		}
	}
	return words.String()
}

// beginTenures gives numbers that have no owner now: each from the beginning, or from now if it had one.
func beginTenures(ctx context.Context, tx *postgres.Tx, owned []Number) error {
	_, err := tx.ExecContext(ctx, `
		WITH listed AS (SELECT "Address" AS address, "Account" AS account FROM json_to_recordset($1) rows ("Address" id, "Account" id)),
		-- Read once, before the first insert: a look-up for each row could be planned as a scan of the growing table.
		freed AS MATERIALIZED (SELECT address, max(greatest(until, $2)) AS since FROM tenures WHERE until IS NOT NULL GROUP BY address)
		INSERT INTO tenures (address, account, since)
		SELECT address, account, since FROM listed LEFT JOIN freed USING (address)`, postgres.Rows(owned), now())
	return err
}
