package views

import (
	"time"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/platform/query"
)

// AccountOverview is what an account's page shows at once. Its sums load late.
type AccountOverview struct {
	account.Account
	Window   query.Window
	Balances []ledger.BalanceAt
	Entries  query.List[ledger.Row]
	Numbers  query.List[account.Number]
	Payers   query.List[account.Payer]
	// Open is its newest open reservations.
	Open query.List[reservation.Reservation]
}

// inPeriod is the account's page, or something under it, for the period on show.
func (a AccountOverview) inPeriod(rest ...string) string {
	return URL(PathOf(a.ID, rest...), "from", Stamp(a.Window.From), "to", Stamp(a.Window.To))
}

func (a AccountOverview) points() []Point {
	points := make([]Point, len(a.Balances))
	for i, balance := range a.Balances {
		points[i] = Point(balance)
	}
	return points
}

type accountPeriod struct{ name, from, to string }

func (a AccountOverview) periods(now time.Time) []accountPeriod {
	year, month, _ := now.UTC().Date()
	first := func(monthsBack time.Month) string {
		return time.Date(year, month-monthsBack, 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	return []accountPeriod{
		{"Last 30 days", "", ""},
		{"This month", first(0), ""},
		{"Last month", first(1), first(0)},
		{"Since it opened", a.CreatedAt.UTC().Format(time.DateOnly), ""},
	}
}

func spendTotal(corridors []ledger.Spend) ledger.Spend {
	var total ledger.Spend
	for _, corridor := range corridors {
		total = total.Plus(corridor)
	}
	return total
}

func corridorWords(c rates.Corridor) string {
	words := Words(c.Direction) + " " + channelName(c.Channel)
	if c.Prefix == "" {
		return words + ", short codes and names"
	}
	return words + " +" + c.Prefix
}
