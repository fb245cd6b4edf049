package rates

import (
	"context"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// AddSandboxCard prices a smoke run's SMS and WhatsApp messages, to and from any address.
func AddSandboxCard(ctx context.Context, q postgres.Querier, sandbox ident.Account, channels []event.Channel, currency money.Currency, outbound, inbound money.Amount) error {
	_, err := q.ExecContext(ctx, `
		INSERT INTO rates (account, prefix, direction, channel, category, currency, price)
		SELECT $1, '', direction, channel, '', $2, price
		FROM (VALUES ('outbound', $3::numeric), ('inbound', $4::numeric)) prices (direction, price), unnest($5::text[]) channel`,
		sandbox, currency, outbound, inbound, postgres.Array(channels))
	return err
}

// RemoveSandboxCard undoes that.
func RemoveSandboxCard(ctx context.Context, q postgres.Querier, sandbox ident.Account) error {
	_, err := q.ExecContext(ctx, `DELETE FROM rates WHERE account = $1`, sandbox)
	return err
}
