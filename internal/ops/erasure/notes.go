package erasure

import (
	"context"
	"regexp"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
)

// note is a column into which staff, a provider or a receiver may have written a number.
type note struct {
	table, column string
	// kind is the column's type, and only narrows the rows.
	kind, only string
}

var notes = []note{
	{"audit_log", "detail", "text", "true"},
	{"entries", "reason", "text", "true"},
	{"entries", "description", "text", "true"},
	{"idempotency_keys", "answer", "json", "true"},
	{"notifications", "data", "json", "NOT starts_with(type, 'message.')"},
	{"destinations", "last_problem", "text", "true"},
	{"events", "dismissal", "text", "state = 'dismissed'"},
	{"rulings", "dismissal", "text", "true"},
	{"deliveries", "review_note", "text", "true"},
	{"replays", "reason", "text", "true"},
	{"sources", "pause_reason", "text", "true"},
	{"incidents", "dismissal", "text", "true"},
	{"reviews", "reason", "text", "true"},
	{"book_checks", "findings", "json", "true"},
	{"bulk_actions", "reason", "text", "true"},
	{"bulk_actions", "data", "json", "true"},
	{"reconciliations", "file_name", "text", "true"},
	{"reconciliations", "summary", "json", "true"},
	{"reconciliation_rows", "detail", "text", "true"},
	{"readbacks", "odd_message", "text", "true"},
	{"uploads", "name", "text", "true"},
}

const redaction = "(erased)"

func (n note) matching() string {
	return ` WHERE ` + n.only + ` AND ` + n.column + `::text <> '' AND ` + n.column + `::text ~ $1`
}

// Between digits stands what people type, or a URL's spelling of it.
const gap = `(?:[ .()/+-]|%2[089BF]){0,4}`

// Fewer digits than this, with no calling code before them, could be anything.
const leastNational = 7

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
		case known.Personal() != "":
			each = append(each, regexp.QuoteMeta(known.Personal()))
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
		count, err := postgres.Get[int](ctx, db, `SELECT count(*) FROM `+each.table+each.matching(), p.spellings())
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
			_, err := tx.ExecContext(ctx, `UPDATE `+each.table+` SET `+each.column+` = `+redact(each.column+"::text")+`::`+each.kind+each.matching(), p.spellings())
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
