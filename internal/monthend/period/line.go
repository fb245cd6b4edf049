package period

import (
	"maps"
	"slices"

	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Line is one account over a period. It is stored as JSON.
type Line struct {
	Account  ident.Account  `db:"account" json:"account"`
	Name     string         `db:"name" json:"name"`
	Currency money.Currency `db:"currency" json:"currency"`
	Figures
}

// Figures are signed as in the ledger, so Opening and the six after it add up to Closing.
type Figures struct {
	Opening money.Amount `db:"opening" json:"opening"`
	// Imported is a balance that was moved in from an earlier system.
	Imported    money.Amount `db:"imported" json:"imported"`
	TopUps      money.Amount `db:"topups" json:"topups"`
	Reversals   money.Amount `db:"reversals" json:"reversals"`
	Usage       money.Amount `db:"usage" json:"usage"`
	Refunds     money.Amount `db:"refunds" json:"refunds"`
	Adjustments money.Amount `db:"adjustments" json:"adjustments"`
	Closing     money.Amount `db:"closing" json:"closing"`

	// These five sort the same movements by purpose, so with Opening and Imported they add up to Closing too.
	Payments   money.Amount `db:"payments" json:"payments"`
	Promotions money.Amount `db:"promotions" json:"promotions"`
	Fees       money.Amount `db:"fees" json:"fees"`
	NetUsage   money.Amount `db:"net_usage" json:"net_usage"`
	Other      money.Amount `db:"other" json:"other"`
	// Tax and Shipping were collected beside Payments, less what went back. They are in no balance.
	Tax      money.Amount `db:"tax" json:"tax"`
	Shipping money.Amount `db:"shipping" json:"shipping"`

	Debits int `db:"debits" json:"debits"`
	// CostedDebits are those whose cost is known in the account's currency, and Cost is theirs.
	CostedDebits int          `db:"costed_debits" json:"costed_debits"`
	Cost         money.Amount `db:"cost" json:"cost"`
	// CostedRevenue is the period's debits, refunds and corrections of messages whose cost is known.
	CostedRevenue money.Amount `db:"costed_revenue" json:"costed_revenue"`

	// Late entries are for messages from before the period. They are among the figures above.
	LateEntries int          `db:"late_entries" json:"late_entries"`
	Late        money.Amount `db:"late" json:"late"`
}

// Cash is what customers paid, less refunds and disputes.
func (f Figures) Cash() money.Amount { return f.Payments.Add(f.Tax).Add(f.Shipping) }

// Costed reports whether any cost is known, without which there is no margin.
func (f Figures) Costed() bool { return f.CostedDebits > 0 || f.CostedRevenue.Sign() != 0 }

// Margin covers only the messages whose cost is known.
func (f Figures) Margin() money.Amount { return f.CostedRevenue.Sub(f.Cost) }

func (f Figures) plus(other Figures) Figures {
	return Figures{
		Opening: f.Opening.Add(other.Opening), Imported: f.Imported.Add(other.Imported),
		TopUps: f.TopUps.Add(other.TopUps), Reversals: f.Reversals.Add(other.Reversals),
		Usage: f.Usage.Add(other.Usage), Refunds: f.Refunds.Add(other.Refunds),
		Adjustments: f.Adjustments.Add(other.Adjustments), Closing: f.Closing.Add(other.Closing),
		Payments: f.Payments.Add(other.Payments), Promotions: f.Promotions.Add(other.Promotions), Fees: f.Fees.Add(other.Fees),
		NetUsage: f.NetUsage.Add(other.NetUsage), Other: f.Other.Add(other.Other), Tax: f.Tax.Add(other.Tax), Shipping: f.Shipping.Add(other.Shipping),
		Debits: f.Debits + other.Debits, CostedDebits: f.CostedDebits + other.CostedDebits,
		Cost: f.Cost.Add(other.Cost), CostedRevenue: f.CostedRevenue.Add(other.CostedRevenue),
		LateEntries: f.LateEntries + other.LateEntries, Late: f.Late.Add(other.Late),
	}
}

// Total sums the accounts of one currency.
type Total struct {
	Currency money.Currency
	Accounts int
	Figures
	// Liability is the closing balances above zero, which we owe. Overdrawn is those below, which are owed to us.
	Liability, Overdrawn money.Amount
	OverdrawnAccounts    int
}

func (t Total) with(line Line) Total {
	t.Currency, t.Accounts, t.Figures = line.Currency, t.Accounts+1, t.plus(line.Figures)
	if line.Closing.Sign() < 0 {
		t.Overdrawn, t.OverdrawnAccounts = t.Overdrawn.Add(line.Closing), t.OverdrawnAccounts+1
	} else {
		t.Liability = t.Liability.Add(line.Closing)
	}
	return t
}

// Totals sums the report, by currency.
func (r Report) Totals() []Total {
	byCurrency := map[money.Currency]Total{}
	for _, line := range r.Lines.V {
		byCurrency[line.Currency] = byCurrency[line.Currency].with(line)
	}
	var totals []Total
	for _, currency := range slices.Sorted(maps.Keys(byCurrency)) {
		totals = append(totals, byCurrency[currency])
	}
	return totals
}
