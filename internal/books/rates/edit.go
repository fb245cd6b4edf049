package rates

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	// keyColumns tell one rate from another.
	keyColumns  = `account, prefix, direction, channel, category, currency, starts`
	rateColumns = `id, ` + keyColumns + `, price`
)

// values are a rate's keyColumns and then its price.
func (r Rate) values() []any {
	return []any{string(r.Account), r.Prefix, string(r.Direction), string(r.Channel), r.Category, string(r.Currency), r.Starts, r.Price}
}

// lockCards makes changes take turns, so that each reports the price that it really replaced. Intake never takes it.
func lockCards(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock('rates'::regclass::oid::bigint)`)
	return err
}

// Form is a rate as a person typed it. Account, Prefix, Category and Starts may be empty.
type Form struct {
	Account, Direction, Channel, Prefix, Category, Price, Currency, Starts string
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
	rate.Category, err = parseCategory(f.Category)
	fields.Fail(err)
	rate.Price, err = money.Parse("price", f.Price)
	fields.Fail(cmp.Or(err, checkPrice(rate.Price)))
	rate.Currency, err = money.ParseCurrency("currency", f.Currency)
	fields.Fail(err)
	rate.Starts = startsAt(fields.Time("starts"))
	return rate, fields.Done()
}

// Set adds a rate, or changes the price of the one that is the same in all else.
func Set(ctx context.Context, db *sqlx.DB, actor audit.Actor, form Form) (Rate, error) {
	rate, err := form.parse()
	if err != nil {
		return Rate{}, err
	}
	err = postgres.InTx(ctx, db, "setting a rate", func(tx *postgres.Tx) error {
		currency, err := postgres.Get[money.Currency](ctx, tx,
			`SELECT coalesce((SELECT currency FROM accounts WHERE id = $1), '')`, string(rate.Account))
		if err != nil {
			return err
		}
		if err := checkAccount(rate, currency); err != nil {
			return err
		}
		if err := lockCards(ctx, tx); err != nil {
			return err
		}
		// The subquery sees the table as it was before the statement.
		change, err := postgres.Get[Change](ctx, tx, `
			INSERT INTO rates (`+keyColumns+`, price) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT ON CONSTRAINT rates_corridor DO UPDATE SET price = excluded.price
			RETURNING id, (SELECT price FROM rates earlier WHERE earlier.id = rates.id) AS old`, rate.values()...)
		if err != nil {
			return err
		}
		rate.ID = change.ID
		detail := rate.describe()
		if change.Old != nil {
			detail += ", was " + change.Old.String()
		}
		return audit.Record(ctx, tx, actor, "rate.set", rate.cardName(), detail)
	})
	if err != nil {
		return Rate{}, err
	}
	return rate, nil
}

// ParseID reads a rate's ID from a path.
func ParseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fault.NotFound("there is no rate %.40q", text)
	}
	return id, nil
}

// Delete removes a rate. The debits that it priced keep their copy of it.
func Delete(ctx context.Context, db *sqlx.DB, actor audit.Actor, id int64) error {
	return postgres.InTx(ctx, db, fmt.Sprint("deleting rate ", id), func(tx *postgres.Tx) error {
		if err := lockCards(ctx, tx); err != nil {
			return err
		}
		rate, err := postgres.Get[Rate](ctx, tx, `DELETE FROM rates WHERE id = $1 RETURNING `+rateColumns, id)
		if errors.Is(err, sql.ErrNoRows) {
			return fault.NotFound("there is no rate %d", id)
		}
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "rate.delete", rate.cardName(), rate.describe())
	})
}

func (r Rate) cardName() string { return cmp.Or(string(r.Account), "default card") }

func (r Rate) describe() string {
	text := fmt.Sprintf("%s %s, prefix %s", r.Direction, r.Channel, cmp.Or(r.Prefix, wildcard))
	if r.Category != "" {
		text += ", category " + r.Category
	}
	if r.Starts != nil {
		text += ", from " + r.Starts.UTC().Format(time.RFC3339)
	}
	return fmt.Sprintf("%s: %s %s", text, r.Currency, r.Price)
}
