package rates

import (
	"context"
	"slices"
	"time"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Gap is traffic of an account's number, within the number's own country, that no rate prices.
type Gap struct {
	Number    address.Address
	Direction event.Direction
	Channel   event.Channel
}

// maxGaps is enough to act on. The next ones show once these are fixed.
const maxGaps = 6

// Gaps says where an account's messages would be held for a rate. A number is taken to carry SMS, unless only other channels have rates for it.
func Gaps(ctx context.Context, q postgres.Querier, id ident.Account, currency money.Currency) ([]Gap, error) {
	// One number stands for all that share its country and area code.
	numbers, err := postgres.Select[address.Address](ctx, q, `
		SELECT min(address) FROM numbers WHERE account = $1
		GROUP BY CASE WHEN starts_with(address, '+') THEN left(address, 5) END ORDER BY 1`, id)
	if err != nil || len(numbers) == 0 {
		return nil, err
	}
	card, err := LoadCard(ctx, q, []ident.Account{id}, numbers)
	if err != nil {
		return nil, err
	}
	var gaps []Gap
	for _, number := range numbers {
		usage := Usage{Account: id, Currency: currency, Outside: number, At: time.Now()}
		priced := card.lanesFor(usage)
		if number.Digits() == "" {
			// A short code or a name does not say where its traffic goes, so any place's rate will do.
			if priced, err = lanesAnywhere(ctx, q, usage); err != nil {
				return nil, err
			}
		}
		if len(priced) > 0 && !slices.ContainsFunc(priced, func(c Corridor) bool { return sameWord(c.Channel, event.SMS) }) {
			continue
		}
		for _, direction := range []event.Direction{event.Outbound, event.Inbound} {
			if slices.ContainsFunc(priced, func(c Corridor) bool { return c.Direction == direction && sameWord(c.Channel, event.SMS) }) {
				continue
			}
			gap := Gap{number, direction, event.SMS}
			if !slices.ContainsFunc(gaps, func(g Gap) bool { return g.Direction == direction && g.Number.Country() == number.Country() }) {
				gaps = append(gaps, gap)
			}
		}
		if len(gaps) >= maxGaps {
			break
		}
	}
	return gaps, nil
}

// lanesFor lists the directions and channels in which some message with the usage's number has a rate.
func (c Card) lanesFor(usage Usage) (lanes []Corridor) {
	digits := usage.Outside.Digits()
	for length := range len(digits) + 1 {
		for _, rate := range c[digits[:length]] {
			lane := Corridor{Direction: rate.Direction, Channel: rate.Channel}
			usage.Direction, usage.Channel, usage.Category = rate.Direction, rate.Channel, rate.Category
			if slices.Contains(lanes, lane) {
				continue
			}
			if _, missing := c.Find(usage); missing == "" {
				lanes = append(lanes, lane)
			}
		}
	}
	return lanes
}

func lanesAnywhere(ctx context.Context, q postgres.Querier, usage Usage) ([]Corridor, error) {
	return postgres.Select[Corridor](ctx, q, `
		SELECT DISTINCT direction, channel FROM rates
		WHERE account IN ('', $1) AND currency = $2 AND removed IS NULL AND coalesce(starts <= $3, true)`, usage.Account, usage.Currency, usage.At)
}
