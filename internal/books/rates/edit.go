package rates

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/account"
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

func (f Form) parse(currencies []money.Currency) (Rate, error) {
	rate := Rate{Account: parseAccount(text.Text(f.Account))}
	var err error
	fields := query.NewReader(url.Values{"starts": {f.Starts}})
	rate.Direction, err = parseDirection(f.Direction)
	fields.Fail(err)
	rate.Channel, err = ParseChannel(f.Channel)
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
	rate.Category, err = ParseCategory(f.Category)
	fields.Fail(err)
	rate.Price, err = money.Parse("price", f.Price)
	fields.Fail(cmp.Or(err, checkPrice(rate.Price)))
	rate.Currency, err = money.ParseCurrency("currency", f.Currency, currencies...)
	fields.Fail(err)
	rate.Starts = startsAt(fields.Time("starts"))
	return rate, fields.Done()
}

// Plan is what saving a form does.
type Plan struct {
	Change
	// Replaced is the rate that is taken away for it, if one is.
	Replaced *Rate
	// Hidden is set by PreviewForm.
	Hidden Hidden
	edits  edits
}

// Set gives a corridor a price. Its first holds from the beginning. A later one
// starts now, unless it has a start or is retroactive.
func Set(ctx context.Context, db *sqlx.DB, actor audit.Actor, form Form) (Change, error) {
	var plan *Plan
	err := postgres.InTx(ctx, db, "setting a rate", func(tx *postgres.Tx) (err error) {
		if err := lockCards(ctx, tx); err != nil {
			return err
		}
		if plan, err = form.plan(ctx, tx, changeTime()); err != nil || plan.Idle() {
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

// PreviewForm says what Set would do, and changes nothing.
func PreviewForm(ctx context.Context, q postgres.Querier, form Form) (*Plan, error) {
	now := changeTime()
	plan, err := form.plan(ctx, q, now)
	if err != nil || plan.Idle() {
		return plan, err
	}
	plan.Hidden, err = findHidden(ctx, q, now, plan.edits, plan.Prefix,
		`SELECT `+columnsFromJSON+` FROM json_populate_recordset(NULL::rates, $3)`, postgres.Rows(plan.edits.written))
	return plan, err
}

// Idle reports that saving would change nothing.
func (p *Plan) Idle() bool { return p.Timing == Never && p.Replaced == nil }

func (f Form) plan(ctx context.Context, q postgres.Querier, now time.Time) (*Plan, error) {
	currencies, err := account.Currencies(ctx, q)
	if err != nil {
		return nil, err
	}
	rate, err := f.parse(currencies)
	if err != nil {
		return nil, err
	}
	currency, err := accountCurrency(ctx, q, rate.Account)
	if err := cmp.Or(err, checkAccount(rate, currency)); err != nil {
		return nil, err
	}
	plan := &Plan{}
	if strings.TrimSpace(f.Replaces) != "" {
		if err := plan.replaceOld(ctx, q, f, &rate, now); err != nil {
			return nil, err
		}
	}
	h, err := loadHistory(ctx, q, rate, now, &plan.edits)
	if err != nil {
		return nil, err
	}
	switch {
	case plan.Replaced != nil && (rate.Starts != nil || f.Retroactive):
		plan.Change = h.put(rate)
	case rate.Starts == nil && f.Retroactive:
		plan.Change = h.putForAllTime(rate)
	case rate.Starts == nil:
		plan.Change = h.putNow(rate)
	case rate.Starts.After(now):
		// It is kept even at today's price, as another may yet be set to start before it.
		plan.Change = h.put(rate)
	default:
		plan.Change = h.putUnlessSame(rate)
	}
	return plan, nil
}

// replaceOld ends or drops the rate that a form changes. It changes the past only if the form is retroactive.
func (p *Plan) replaceOld(ctx context.Context, q postgres.Querier, form Form, rate *Rate, now time.Time) error {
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
