package erasure

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
	"github.com/hookledger/hookledger/internal/value/address"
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

// Between digits stands what people type, or a URL's spelling of it.
const gap = `(?:[ .()/+-]|%2[089BF]){0,4}`

// Fewer digits than this, with no calling code before them, could be anything.
const leastNational = 7

// telling is the part of an address that stands for the person wherever it is found, if any does.
func telling(known address.Address) string {
	if len(known) >= leastNational && strings.Trim(string(known), "0123456789") == "" {
		return string(known)
	}
	return known.Personal()
}

// spellings is a pattern for the person's addresses as they may be typed, in the syntax that Go and PostgreSQL share.
// Its two groups are what stands before and after. It is empty where the address is only a short code or a name.
func (p person) spellings() string {
	var each []string
	for _, known := range p.addresses {
		code := known.CallingCode()
		switch national := strings.TrimPrefix(known.Digits(), code); {
		case national != "":
			dialled := `(?:(?:\+|%2B|00)?` + code + gap + `)`
			if len(national) >= leastNational {
				dialled += `?`
			}
			each = append(each, dialled+`\(?(?:0`+gap+`)?`+strings.Join(strings.Split(national, ""), gap))
		case telling(known) != "":
			each = append(each, regexp.QuoteMeta(telling(known)))
		}
	}
	if len(each) == 0 {
		return ""
	}
	return `(^|[^0-9+]|%2[089])(?:` + strings.Join(each, "|") + `)($|[^0-9])`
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

// countUploads finds the files that wait for a confirmation and have the person in a cell.
func (p person) countUploads(ctx context.Context, db *sqlx.DB, extent *Extent) (err error) {
	if p.spellings() == "" {
		return nil
	}
	spelled := regexp.MustCompile(p.spellings())
	extent.uploads, err = upload.Find(ctx, db, func(file *upload.File) (bool, error) { return sheet.Holds(ctx, file, spelled.MatchString) })
	extent.Uploads = len(extent.uploads)
	return err
}

func (p person) eraseUploads(ctx context.Context, db *sqlx.DB, extent Extent) error {
	return upload.Remove(ctx, db, extent.uploads)
}
