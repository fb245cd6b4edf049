package rates

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Form is a rate as a person typed it. Only Direction, Channel, Price and Currency are needed.
type Form struct {
	Account, Direction, Channel, Prefix, Country, Category, Price, Currency, Starts string
	// Retroactive replaces the price for all time, where it would otherwise start now.
	Retroactive bool
	// Replaces is the ID of the rate that the form changes, if it changes one.
	Replaces string
}

func (f Form) parse() (Rate, error) {
	rate := Rate{Account: parseAccount(text.Text(f.Account))}
	var err error
	fields := query.NewReader(url.Values{"starts": {f.Starts}})
	rate.Direction, err = parseDirection(f.Direction)
	fields.Fail(err)
	rate.Channel, err = parseChannel(f.Channel)
	fields.Fail(err)
	rate.Prefix, err = parsePrefix(f.Prefix)
	fields.Fail(err)
	rate.Country, err = parseCountry(f.Country)
	fields.Fail(err)
	if rate.Country != "" {
		if rate.Prefix != "" && rate.Prefix != callingCode(rate.Country) {
			fields.Fail(fault.Invalid("country", "a rate names a prefix or a country, not both; leave one empty"))
		}
		rate.Prefix = callingCode(rate.Country)
	}
	rate.Category, err = parseCategory(f.Category)
	fields.Fail(err)
	rate.Price, err = money.Parse("price", f.Price)
	fields.Fail(cmp.Or(err, checkPrice(rate.Price)))
	rate.Currency, err = money.ParseCurrency("currency", f.Currency)
	fields.Fail(err)
	rate.Starts = startsAt(fields.Time("starts"))
	return rate, fields.Done()
}

// Plan is what saving a form does.
type Plan struct {
	Change
	// Replaced is the rate that is taken away for it, if one is.
	Replaced *Rate
	edits    edits
}

// Set gives a corridor a price. Its first holds from the beginning. A later one
// starts now, unless it has a start or is retroactive.
func Set(ctx context.Context, db *sqlx.DB, actor audit.Actor, form Form) (Change, error) {
	var plan *Plan
	err := postgres.InTx(ctx, db, "setting a rate", func(tx *postgres.Tx) (err error) {
		if err := lockCards(ctx, tx); err != nil {
			return err
		}
		if plan, err = form.plan(ctx, tx, moment()); err != nil || plan.Idle() {
			return err
		}
		id, err := plan.edits.save(ctx, tx)
		if err != nil {
			return err
		}
		plan.ID = cmp.Or(plan.ID, id)
		detail := plan.describe()
		if plan.Old != nil {
			detail += ", was " + plan.Old.String()
		}
		if plan.Replaced != nil {
			detail += ", in place of " + plan.Replaced.cardName() + ", " + plan.Replaced.describe()
		}
		if form.Retroactive {
			detail += ", retroactive"
		}
		return audit.Record(ctx, tx, actor, "rate.set", plan.cardName(), detail)
	})
	if err != nil {
		return Change{}, err
	}
	return plan.Change, nil
}

// Idle reports that the cards say this already.
func (p *Plan) Idle() bool { return p.Timing == Never && p.Replaced == nil }

func (f Form) plan(ctx context.Context, q postgres.Querier, now time.Time) (*Plan, error) {
	rate, err := f.parse()
	if err != nil {
		return nil, err
	}
	currency, err := accountCurrency(ctx, q, rate.Account)
	if err := cmp.Or(err, checkAccount(rate, currency)); err != nil {
		return nil, err
	}
	plan := &Plan{}
	if strings.TrimSpace(f.Replaces) != "" {
		if err := plan.makeWay(ctx, q, f, &rate, now); err != nil {
			return nil, err
		}
	}
	h, err := loadHistory(ctx, q, rate, now, &plan.edits)
	if err != nil {
		return nil, err
	}
	switch then := h.at(rate.start()); {
	case plan.Replaced != nil && (rate.Starts != nil || f.Retroactive):
		plan.Change = h.put(rate)
	case rate.Starts == nil && f.Retroactive:
		plan.Change = h.putForAllTime(rate)
	case rate.Starts == nil:
		plan.Change = h.putNow(rate)
	case !rate.Starts.After(now) && then != nil && then.Removed == nil && then.Price.Equal(rate.Price):
		plan.Change = unchanged(*then)
	default:
		plan.Change = h.put(rate)
	}
	return plan, nil
}

// makeWay takes away the rate that a form changes, as far as that leaves the past alone or the form says to rewrite it.
func (p *Plan) makeWay(ctx context.Context, q postgres.Querier, form Form, rate *Rate, now time.Time) error {
	id, err := ParseID(strings.TrimSpace(form.Replaces))
	if err != nil {
		return err
	}
	old, h, err := loadRate(ctx, q, id, now, &p.edits)
	if err != nil {
		return err
	}
	same, state := old.sameCorridor(*rate), h.state(old)
	if form.Retroactive && state != Future {
		rate.Starts, rate.Removed = cmp.Or(rate.Starts, old.Starts), old.Removed
	}
	switch moved := !rate.start().Equal(old.start()); {
	case same && !moved && old.Price.Equal(rate.Price) && state != Past:
		return nil
	case state == Future || form.Retroactive:
		h.drop(old)
	case state == Past:
		return fault.Conflict("that price no longer applies, so changing it would rewrite the past; mark the change as retroactive if it was a mistake")
	case !same:
		h.remove(old, now)
		rate.Starts = cmp.Or(rate.Starts, &now)
	case rate.Starts != nil && (old.Price.Equal(rate.Price) || !rate.Starts.After(old.start())):
		h.drop(old)
	default:
		// A new price follows the one in force.
		return nil
	}
	p.Replaced = &old
	return nil
}

func loadRate(ctx context.Context, q postgres.Querier, id int64, now time.Time, edits *edits) (Rate, *history, error) {
	rate, err := postgres.Get[Rate](ctx, q, `SELECT `+rateColumns+` FROM rates WHERE id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		err = fault.NotFound("there is no rate %d", id)
	}
	if err != nil {
		return Rate{}, nil, err
	}
	h, err := loadHistory(ctx, q, rate, now, edits)
	return rate, h, err
}

// ParseID reads a rate's ID from a path.
func ParseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fault.NotFound("there is no rate %.40q", text)
	}
	return id, nil
}

// Delete removes a rate from now on, and it still prices what happened before. A retroactive
// one removes it for all time. The debits that it priced keep their copy of it.
func Delete(ctx context.Context, db *sqlx.DB, actor audit.Actor, id int64, retroactive bool) error {
	return postgres.InTx(ctx, db, fmt.Sprint("deleting rate ", id), func(tx *postgres.Tx) error {
		if err := lockCards(ctx, tx); err != nil {
			return err
		}
		rate, h, err := loadRate(ctx, tx, id, moment(), &edits{})
		if err != nil {
			return err
		}
		detail := rate.describe()
		switch {
		case retroactive || h.state(rate) == Future:
			h.drop(rate)
			// A corridor that was closed stays closed, though the price before takes this one's time.
			if before := h.at(rate.start()); before != nil && before.Removed == nil && rate.Removed != nil {
				h.remove(*before, *rate.Removed)
			}
			detail += ", for all time"
		case rate.Removed != nil:
			return fault.NotFound("the rate %d was removed at %s", id, stamp(*rate.Removed))
		default:
			h.remove(rate, h.now)
		}
		if _, err := h.save(ctx, tx); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "rate.delete", rate.cardName(), detail)
	})
}
