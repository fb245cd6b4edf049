package verify

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/hookledger/hookledger/internal/platform/postgres"
)

// Guard is a unique constraint or trigger with which the database itself keeps a promise.
type Guard struct {
	Name    string
	Promise string

	table string
	// columns is empty for the trigger.
	columns []string
	// predicate is spelled as PostgreSQL prints it.
	predicate string
}

// Describe says in a sentence that the guard is missing.
func (g Guard) Describe() string {
	return fmt.Sprintf("The database no longer enforces %s: %s is missing, altered or disabled.", g.Promise, g.Name)
}

var guards = []Guard{
	{"events_key", "one event per event ID", "events", []string{"provider_event_id", "namespace"}, ""},
	{"messages_key", "one inbox row per message ID", "messages", []string{"message_id", "namespace"}, ""},
	{"messages_across_namespaces", "one inbox row per message across namespaces", "messages", []string{"message_id", "thread", "direction"}, ""},
	{"threads_pkey", "one thread per pair of addresses", "threads", []string{"id"}, ""},
	{"payments_key", "one payment per payment ID", "payments", []string{"payment_id", "namespace"}, ""},
	{"payments_across_namespaces", "one payment across namespaces", "payments", []string{"payment_id", "account", "amount"}, ""},
	{"reservations_key", "one reservation per reference", "reservations", []string{"reference", "account"}, ""},
	{"entries_in_order", "the order of the running balance", "entries", []string{"account", "posted_at"}, ""},
	{"entries_one_debit_per_message", "one debit per message", "entries", []string{"message"}, "(kind = 'debit'::text)"},
	{"entries_one_per_payment", "one entry per payment", "entries", []string{"payment"}, "(payment IS NOT NULL)"},
	{"entries_one_refund_per_entry", "one refund per entry", "entries", []string{"linked"}, "(kind = 'refund'::text)"},
	{"entries_one_opening_per_account", "one opening balance per account", "entries", []string{"account"}, "(kind = 'opening'::text)"},
	{"entries_one_per_reference", "one entry per reference", "entries", []string{"account", "reference"}, "((reference)::text <> ''::text)"},
	{"entries_only_grow", "that the ledger only grows", "entries", nil, ""},
}

// MissingGuards returns those that the database lacks. It goes by what an index
// does, not by its name, and reads the catalog only.
func MissingGuards(ctx context.Context, q postgres.Querier) ([]Guard, error) {
	// A trigger of type 58 fires once per statement, before UPDATE, DELETE and TRUNCATE.
	inForce, err := postgres.Select[enforcement](ctx, q, `
		SELECT indrelid::regclass::text AS relation, coalesce(pg_get_expr(indpred, indrelid), '') AS predicate,
			ARRAY(SELECT pg_get_indexdef(indexrelid, place, true) FROM generate_series(1, indnkeyatts) place) AS columns
		FROM pg_index
		WHERE indisunique AND indisvalid AND indisready AND indrelid = ANY ('{events,messages,threads,payments,reservations,entries}'::regclass[])
		UNION ALL
		SELECT 'entries', '', '{}' FROM pg_trigger
		WHERE tgrelid = 'entries'::regclass AND tgfoid = to_regproc('refuse_change') AND tgtype = 58
			AND tgenabled IN ('O', 'A') AND tgqual IS NULL AND tgattr = ''`)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(guards), func(guard Guard) bool { return slices.ContainsFunc(inForce, guard.keptBy) }), nil
}

type enforcement struct {
	Table     string         `db:"relation"`
	Columns   pq.StringArray `db:"columns"`
	Predicate string         `db:"predicate"`
}

// exemption is the last column of an index that RestoreGuards built around rows that already broke it.
var exemption = regexp.MustCompile(`^\(? ?CASE WHEN id::text = ANY \('\{[^']*\}'::text\[\]\) THEN id::text ELSE ''::text END\)?$`)

func (g Guard) keptBy(found enforcement) bool {
	columns := slices.DeleteFunc(slices.Clone(found.Columns), func(column string) bool {
		return exemption.MatchString(strings.Join(strings.Fields(column), " "))
	})
	return found.Table == g.table && found.Predicate == g.predicate &&
		slices.Equal(slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(g.columns)))
}
