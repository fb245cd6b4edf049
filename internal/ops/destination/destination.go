// Package destination sends outgoing webhooks. A destination is a URL that subscribes to
// notifications, which package outbox queues in the transaction that causes them.
//
// sender.go leases each destination that has something due to one job. That job runs a lane
// (lane.go), which makes the requests (request.go) and saves their results (record.go).
package destination

import (
	"context"
	"database/sql/driver"
	"strconv"
	"time"

	"github.com/lib/pq"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Format is the shape of a destination's request bodies.
type Format string

// The formats.
const (
	Standard Format = "standard"
	// Slack is the format of its incoming webhooks, and carries alerts only.
	Slack Format = "slack"
)

// Formats lists every format.
var Formats = []Format{Standard, Slack}

// Types is what a destination subscribes to.
type Types []outbox.Type

// Value writes a text[].
func (t Types) Value() (driver.Value, error) { return postgres.Array(t).Value() }

// Scan reads a text[].
func (t *Types) Scan(value any) error {
	var words pq.StringArray
	err := words.Scan(value)
	*t = make(Types, len(words))
	for i, word := range words {
		(*t)[i] = outbox.Type(word)
	}
	return err
}

// Destination is an endpoint, without its secrets.
type Destination struct {
	ID   outbox.DestinationID `db:"id" json:"id"`
	Name string               `db:"name" json:"name"`
	// Account is empty for a staff destination, which gets every account's notifications and the providers' IDs.
	Account ident.Account `db:"account" json:"account"`
	Format  Format        `db:"format" json:"format"`
	Types   Types         `db:"types" json:"types"`
	// URL is safe to show: it lacks any password, and a Slack URL's path.
	URL      string `db:"url" json:"url"`
	Disabled bool   `db:"disabled" json:"disabled"`
	// Gone is set on one that was disabled because its receiver answered 410. Notifications are still queued for it.
	Gone bool `db:"gone" json:"gone"`
	// PausedUntil is the end of a wait that the receiver has asked for.
	PausedUntil *time.Time `db:"paused_until" json:"paused_until"`
	// Failures counts the attempts since the last that succeeded.
	Failures    int        `db:"failures" json:"failures"`
	LastProblem string     `db:"last_problem" json:"last_problem"`
	LastSentAt  *time.Time `db:"last_sent_at" json:"last_sent_at"`
	// PreviousUntil is when the secret before the last rotation stops signing.
	PreviousUntil *time.Time `db:"previous_until" json:"previous_secret_until"`
	CreatedAt     time.Time  `db:"created_at" json:"created_at"`
}

const columns = ` id, name, account, format, types, url, disabled, gone, failures, last_problem, last_sent_at,
	CASE WHEN paused_until > now() THEN paused_until END AS paused_until,
	CASE WHEN previous_until > now() THEN previous_until END AS previous_until, created_at `

// Queues reports whether new notifications are queued for the destination.
func (d Destination) Queues() bool { return !d.Disabled || d.Gone }

// Health is a destination's state in a word.
type Health string

// The states of health.
const (
	Untried Health = "untried"
	Healthy Health = "healthy"
	Failing Health = "failing"
	// Down has failed so often in a row that it is only probed.
	Down     Health = "down"
	Paused   Health = "paused"
	Disabled Health = "disabled"
)

// Health sums up the destination's latest attempts.
func (d Destination) Health() Health {
	switch {
	case d.Disabled:
		return Disabled
	case d.PausedUntil != nil:
		return Paused
	case d.Failures >= downAfter:
		return Down
	case d.Failures > 0:
		return Failing
	case d.LastSentAt == nil:
		return Untried
	default:
		return Healthy
	}
}

// Get returns one destination.
func Get(ctx context.Context, q postgres.Querier, id outbox.DestinationID) (Destination, error) {
	return postgres.Find[Destination](ctx, q, "destination", `SELECT`+columns+`FROM destinations WHERE id = $1`, id)
}

// CountLimit is where a Row stops counting, so that a page stays quick behind any backlog.
const CountLimit = 10_000

// Row is a destination and how many of its notifications are unsent, each up to CountLimit.
type Row struct {
	Destination
	Waiting int `db:"waiting" json:"waiting"`
	Failed  int `db:"failed" json:"failed"`
}

var selectRows = `SELECT` + columns + `,
	(SELECT count(*) FROM (SELECT FROM notifications WHERE destination = d.id AND state = 'waiting' ORDER BY due_at LIMIT ` + strconv.Itoa(CountLimit) + `) n) AS waiting,
	(SELECT count(*) FROM (SELECT FROM notifications WHERE destination = d.id AND state = 'failed' ORDER BY id LIMIT ` + strconv.Itoa(CountLimit) + `) n) AS failed
	FROM destinations d `

// Describe returns one destination with its counts.
func Describe(ctx context.Context, q postgres.Querier, id outbox.DestinationID) (Row, error) {
	return postgres.Find[Row](ctx, q, "destination", selectRows+`WHERE id = $1`, id)
}

// List returns destinations, newest first.
func List(ctx context.Context, q postgres.Querier, page query.Page) (query.List[Row], error) {
	return query.Newest(ctx, q, selectRows, &postgres.Where{}, "id", page, func(row Row) outbox.DestinationID { return row.ID })
}
