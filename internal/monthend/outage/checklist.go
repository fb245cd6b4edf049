package outage

import (
	"context"
	"time"

	"github.com/hookledger/hookledger/internal/books/outbox"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// Each customer may have a key and a destination. Their own pages list them all.
	mostCredentials = 50
	// Enough to find the place in a bank statement or a ticket queue.
	mostEntries = 5
)

// Checklist is what to look at after a gap. Only Progress matters unless the database was restored.
type Checklist struct {
	Gap
	Progress    []Progress
	Credentials map[CredentialKind][]Credential
	// Payments and ByHand are the last of each that the books hold from before the gap's end, newest first.
	Payments, ByHand []ledger.Entry
}

// Progress says whether a source has been compared with its provider over a gap.
type Progress struct {
	Source     source.Source
	Reconciled bool
}

// CredentialKind is a sort of thing that lets someone in, or sends data out.
type CredentialKind string

// The kinds.
const (
	Secret      CredentialKind = "secret"
	APIKey      CredentialKind = "key"
	User        CredentialKind = "user"
	Destination CredentialKind = "destination"
)

// Credential dates from before a gap's end, and still works.
type Credential struct {
	Kind CredentialKind `db:"kind"`
	// Record is the ID of its page in the console. For a secret, that is its source.
	Record    string    `db:"record"`
	Name      string    `db:"name"`
	Detail    string    `db:"detail"`
	CreatedAt time.Time `db:"created_at"`
	// Total counts those of its kind, listed or not.
	Total int `db:"total"`
}

// Staff's come first, since they can do the most harm.
const selectCredentials = `
	SELECT kind, record, name, detail, created_at, total FROM (
		SELECT kind, record, name, detail, created_at, count(*) OVER (PARTITION BY kind) AS total,
			row_number() OVER (PARTITION BY kind ORDER BY account IS NOT NULL, name, created_at) AS place
		FROM (
			SELECT 'secret', source::text, source::text, CASE purpose WHEN 'signing' THEN 'Signing secret ' ELSE 'Verify token ' END || id, NULL::text, created_at
			FROM source_secrets WHERE purpose <> 'smoke' AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())
			UNION ALL
			SELECT 'secret', source, source, 'Read-back key', NULL, saved_at FROM readback_keys
			UNION ALL
			SELECT 'key', id, name, concat_ws(', ', '…' || hint, array_to_string(roles, ', '), 'for ' || account), account, created_at FROM api_keys WHERE NOT disabled
			UNION ALL
			SELECT 'user', id, email, array_to_string(roles, ', '), NULL, created_at FROM users WHERE NOT disabled
			UNION ALL
			SELECT 'destination', id, coalesce(nullif(name, ''), url), concat_ws(', ', url, 'for ' || account), account, created_at FROM destinations WHERE ` + outbox.QueuesSQL + `
		) live (kind, record, name, detail, account, created_at) WHERE created_at < $1
	) ranked WHERE place <= $2 ORDER BY place`

// LoadChecklist returns a gap, with what to check.
func LoadChecklist(ctx context.Context, q postgres.Querier, id ID) (list Checklist, err error) {
	if list.Gap, err = postgres.Find[Gap](ctx, q, "outage", selectGaps+`WHERE o.id = $1`, id); err != nil {
		return list, err
	}
	if list.Progress, err = progress(ctx, q, id); err != nil {
		return list, err
	}
	credentials, err := postgres.Select[Credential](ctx, q, selectCredentials, list.EndedAt, mostCredentials)
	if err != nil {
		return list, err
	}
	list.Credentials = map[CredentialKind][]Credential{}
	for _, credential := range credentials {
		list.Credentials[credential.Kind] = append(list.Credentials[credential.Kind], credential)
	}
	if list.Payments, err = lastEntries(ctx, q, list.Gap, false, ledger.TopUp, ledger.Reversal); err != nil {
		return list, err
	}
	list.ByHand, err = lastEntries(ctx, q, list.Gap, true, ledger.TopUp, ledger.Reversal, ledger.Refund, ledger.Adjustment, ledger.Opening)
	return list, err
}

func progress(ctx context.Context, q postgres.Querier, id ID) (list []Progress, err error) {
	type state struct {
		Name       ident.Source `db:"name"`
		Reconciled bool         `db:"reconciled"`
	}
	states, err := postgres.SelectBy(ctx, q, func(s state) ident.Source { return s.Name },
		`SELECT s.name, `+reconciled+` AS reconciled FROM outages o, sources s WHERE o.id = $1 AND `+existed, id)
	if err != nil {
		return nil, err
	}
	sources, err := source.All(ctx, q)
	for _, each := range sources {
		if found, ok := states[each.Name]; ok {
			list = append(list, Progress{each, found.Reconciled})
		}
	}
	return list, err
}

// lastEntries asks kind by kind, which is how the entries that are no debits are indexed.
func lastEntries(ctx context.Context, q postgres.Querier, gap Gap, byHand bool, kinds ...ledger.Kind) ([]ledger.Entry, error) {
	return postgres.Select[ledger.Entry](ctx, q, postgres.SelectFrom[ledger.Entry]("entries")+`
		WHERE id IN (SELECT id FROM unnest($1::text[]) wanted, LATERAL (
			SELECT id FROM entries WHERE kind = wanted AND kind <> 'debit' AND posted_at < $2 AND (actor <> '') = $3
			ORDER BY posted_at DESC LIMIT $4) latest)
		ORDER BY posted_at DESC LIMIT $4`, postgres.Array(kinds), gap.EndedAt, byHand, mostEntries)
}
