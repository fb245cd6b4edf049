package bulk

import (
	"context"
	"slices"
	"strconv"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Result is an item's outcome: first as previewed, then as done. A kind may define more.
type Result string

// The results that kinds share.
const (
	Due    Result = "due"
	Posted Result = "posted"
	// Changed was skipped, because it would no longer move the money that its preview showed.
	Changed Result = "changed"
	// Dropped items are removed. The preview drops those that need nothing.
	Dropped Result = "dropped"
)

// Item is one thing to act on. A step's changes to it are saved if it gives it a Result.
type Item[Subject any] struct {
	Position int64                  `db:"position" json:"position"`
	Subject  postgres.JSON[Subject] `db:"subject" json:"subject"`
	Result   Result                 `db:"result" json:"result"`
	Account  ident.Account          `db:"account" json:"account"`
	// Amount is signed as in the ledger, and nil where no money moves.
	Amount   *money.Amount  `db:"amount" json:"amount"`
	Currency money.Currency `db:"currency" json:"currency"`
}

// Accounts returns the accounts of items that are in account order.
func Accounts[Subject any](items []*Item[Subject]) []ident.Account {
	accounts := make([]ident.Account, len(items))
	for i, item := range items {
		accounts[i] = item.Account
	}
	return slices.Compact(accounts)
}

// Items returns a page of the items that have a result.
func (Kind[ID, Data, Subject]) Items(ctx context.Context, q postgres.Querier, id ID, page query.Page) (query.List[Item[Subject]], error) {
	after, err := query.After[int64](page)
	if err != nil {
		return query.List[Item[Subject]]{}, err
	}
	return query.Read(ctx, q, page, func(item Item[Subject]) int64 { return item.Position }, postgres.SelectFrom[Item[Subject]]("bulk_items")+
		`WHERE action = $1 AND position > $2 AND result <> '' ORDER BY position LIMIT $3`, string(id), after, page.Fetch())
}

// A step's subjects stop growing at this size, which is that of one of intake's groups.
const stepBytes = 2 << 20

// Over twice the events of the largest request.
const mostTogether = 12_000

func (k Kind[ID, Data, Subject]) nextItems(ctx context.Context, tx *postgres.Tx, a Action[ID, Data]) ([]*Item[Subject], error) {
	items, err := k.itemsAfter(ctx, tx, a.ID, a.Reached, k.StepItems)
	for more := k.Together != nil && len(items) > 0; more && err == nil && len(items) < mostTogether; {
		var next []*Item[Subject]
		last := items[len(items)-1]
		next, err = k.itemsAfter(ctx, tx, a.ID, last.Position, min(len(items), mostTogether-len(items)))
		if apart := slices.IndexFunc(next, func(item *Item[Subject]) bool { return !k.Together(last.Subject.V, item.Subject.V) }); apart >= 0 {
			return append(items, next[:apart]...), err
		}
		items, more = append(items, next...), len(next) > 0
	}
	return items, err
}

func (Kind[ID, Data, Subject]) itemsAfter(ctx context.Context, tx *postgres.Tx, id ID, position int64, limit int) ([]*Item[Subject], error) {
	return selectStep[Subject](ctx, tx, `action = $1 AND position > $2 ORDER BY position LIMIT $3`, string(id), position, limit)
}

// selectStep returns the first of the items that pick finds, up to stepBytes.
func selectStep[Subject any](ctx context.Context, tx *postgres.Tx, pick string, args ...any) ([]*Item[Subject], error) {
	return postgres.Select[*Item[Subject]](ctx, tx, postgres.SelectFrom[Item[Subject]](`(
		SELECT `+postgres.Columns[Item[Subject]]()+`,
			sum(octet_length(subject::text)) OVER (ORDER BY position) - octet_length(subject::text) AS bytes_before
		FROM (`+postgres.SelectFrom[Item[Subject]]("bulk_items")+`WHERE `+pick+`) next) sized`)+
		`WHERE coalesce(bytes_before, 0) < `+strconv.Itoa(stepBytes)+` ORDER BY position`, args...)
}

// sameItem joins kept to the changed items of action $1, from position $2 to $3. The range keeps
// the planner to the step's own rows, whatever its estimates for a table that was just filled.
const sameItem = `kept.action = $1 AND kept.position BETWEEN $2 AND $3 AND kept.position = stepped.position`

// saveItems returns how many it dropped.
func saveItems[Subject any](ctx context.Context, tx *postgres.Tx, action string, items []*Item[Subject]) (int, error) {
	items = slices.DeleteFunc(slices.Clone(items), func(item *Item[Subject]) bool { return item.Result == "" })
	if len(items) == 0 {
		return 0, nil
	}
	return postgres.Affected(ctx, tx, `
		WITH stepped AS (`+postgres.SelectFrom[Item[Subject]]("json_populate_recordset(NULL::bulk_items, $4)")+`), saved AS (
			UPDATE bulk_items kept SET subject = stepped.subject, result = stepped.result,
				account = stepped.account, amount = stepped.amount, currency = stepped.currency
			FROM stepped WHERE `+sameItem+` AND stepped.result <> $5
		)
		DELETE FROM bulk_items kept USING stepped WHERE `+sameItem+` AND stepped.result = $5`,
		action, items[0].Position, items[len(items)-1].Position, postgres.Rows(items), Dropped)
}

// Total sums the items that have one result and currency. It is stored as JSON.
type Total struct {
	Result   Result         `db:"result" json:"result"`
	Currency money.Currency `db:"currency" json:"currency"`
	Items    int            `db:"items" json:"items"`
	Accounts int            `db:"accounts" json:"accounts"`
	// Charged is negative, as in the ledger.
	Charged  money.Amount `db:"charged" json:"charged"`
	Credited money.Amount `db:"credited" json:"credited"`
}

// Totals has those that move money first.
type Totals []Total

// Of keeps the totals of some results.
func (t Totals) Of(results ...Result) Totals {
	return slices.DeleteFunc(slices.Clone(t), func(total Total) bool { return !slices.Contains(results, total.Result) })
}

// Items counts them all.
func (t Totals) Items() (items int) {
	for _, total := range t {
		items += total.Items
	}
	return items
}

// Sum reads every item of an action.
func Sum[ID ~string](ctx context.Context, q postgres.Querier, id ID) (Totals, error) {
	return postgres.Select[Total](ctx, q, `
		SELECT result, currency, count(*) AS items, count(DISTINCT account) AS accounts,
			sum(least(amount, 0)) AS charged, sum(greatest(amount, 0)) AS credited
		FROM bulk_items WHERE action = $1 AND result <> '' GROUP BY result, currency ORDER BY count(amount) = 0, result, currency`, string(id))
}
