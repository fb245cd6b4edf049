package erasure

import (
	"cmp"
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// note is a column into which staff, a provider or a receiver may have written a number.
type note struct {
	table, column string
	// kind is the column's type, only narrows the rows, and account says whose a row is. Each may be empty.
	kind, only, account string
}

var notes = []note{
	{table: "audit_log", column: "detail", account: "subject"},
	{table: "entries", column: "reason", account: "entries.account"},
	{table: "entries", column: "description", account: "entries.account"},
	{table: "idempotency_keys", column: "answer", kind: "json", account: "answer ->> 'account'"},
	{table: "notifications", column: "data", kind: "json", only: "NOT starts_with(type, 'message.')", account: "data ->> 'account'"},
	{table: "accounts", column: "suspension_reason"},
	{table: "destinations", column: "last_problem"},
	{table: "events", column: "dismissal", only: "state = 'dismissed'"},
	{table: "rulings", column: "dismissal"},
	{table: "delivery_rows", column: "review_note"},
	{table: "replays", column: "reason"},
	{table: "sources", column: "pause_reason"},
	{table: "incidents", column: "dismissal"},
	{table: "reviews", column: "reason"},
	{table: "book_checks", column: "findings", kind: "json"},
	{table: "bulk_actions", column: "reason"},
	{table: "bulk_actions", column: "data", kind: "json"},
	{table: "reconciliations", column: "file_name"},
	{table: "reconciliations", column: "summary", kind: "json"},
	{table: "reconciliation_rows", column: "detail"},
	{table: "readbacks", column: "odd_message"},
	{table: "uploads", column: "name"},
}

const redaction = "(erased)"

// matching is the WHERE clause of the notes that hold the person, whose spellings are $1.
func (p person) matching(n note) *postgres.Where {
	var where postgres.Where
	where.And(n.column+`::text <> '' AND `+n.column+`::text ~ ?`, p.spellings())
	where.AndIf(n.only != "", n.only)
	if n.account != "" {
		where.Arg(p.account)
		where.And(within("NULL", n.account))
	}
	return &where
}

// redact is an SQL expression. It goes over the text twice, as two numbers may share the character between them.
func redact(text string) string {
	once := func(text string) string { return `regexp_replace(` + text + `, $1, '\1` + redaction + `\2', 'g')` }
	return once(once(text))
}

func (p person) redacted(ctx context.Context, q postgres.Querier, typed string) (string, error) {
	for _, known := range p.addresses {
		typed = strings.ReplaceAll(typed, string(known), redaction)
	}
	if p.spellings() == "" {
		return typed, nil
	}
	return postgres.Get[string](ctx, q, `SELECT `+redact("$2::text"), p.spellings(), typed)
}

func (p person) countNotes(ctx context.Context, db *sqlx.DB, extent *Extent) error {
	for _, each := range p.notes() {
		where := p.matching(each)
		count, err := postgres.Get[int](ctx, db, `SELECT count(*) FROM `+each.table+where.SQL(), where.Args...)
		if err != nil {
			return err
		}
		extent.Notes += count
	}
	return nil
}

func (p person) notes() []note {
	if p.spellings() == "" {
		return nil
	}
	return notes
}

func (p person) eraseNotes(ctx context.Context, db *sqlx.DB, _ Extent) error {
	for _, each := range p.notes() {
		err := postgres.InTx(ctx, db, "erasing a number from "+each.table, func(tx *postgres.Tx) error {
			if _, err := tx.ExecContext(ctx, `SET LOCAL hookledger.erasing = on`); err != nil {
				return err
			}
			where := p.matching(each)
			_, err := tx.ExecContext(ctx, `UPDATE `+each.table+` SET `+each.column+` = `+redact(each.column+"::text")+`::`+cmp.Or(each.kind, "text")+where.SQL(), where.Args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
