// Package audit records who did what, and why.
package audit

import (
	"context"
	"net/url"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Actor is a user's email, "key:" and an API key's name, or one of the constants.
type Actor string

// The actors that are not people or keys.
const (
	CommandLine Actor = "command line"
	System      Actor = "system"
)

// Action is "thing.verb", such as "source.pause".
type Action string

type clientKey struct{}

// WithClient gives the rows that are recorded under the context a request's network address.
func WithClient(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, clientKey{}, address)
}

// Record adds a row. Call it in the transaction that makes the change.
func Record(ctx context.Context, q postgres.Querier, actor Actor, action Action, subject, detail string) error {
	client, _ := ctx.Value(clientKey{}).(string)
	_, err := q.ExecContext(ctx,
		`INSERT INTO audit_log (actor, action, subject, detail, client) VALUES ($1, $2, $3, $4, $5)`,
		actor, action, text.Text(subject), text.Text(detail), client)
	return err
}

// RecordExport notes who asked for a file, and with which filter. Call it before
// the first byte, so that nothing leaves unrecorded when a download breaks off.
func RecordExport(ctx context.Context, q postgres.Querier, actor Actor, asked *url.URL) error {
	return Record(ctx, q, actor, "export.request", asked.Path, asked.RawQuery)
}
