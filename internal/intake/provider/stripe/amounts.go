package stripe

import (
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func readMoney(object payload.Fields, amount string, payment *event.Payment) *event.Facts {
	object.Require(amount, "currency")
	currency := object.Currency("currency")
	return &event.Facts{Amount: new(minor(object, amount, currency)), Currency: currency, Payment: payment}
}

// minor reads an amount in a currency's smallest unit. It is zero if absent.
func minor(object payload.Fields, name string, currency money.Currency) money.Amount {
	units := object.Amount(name)
	if units == nil {
		return money.Amount{}
	}
	if !units.Decimal().IsInteger() {
		object.Refuse(name, "must be a whole number of the currency's smallest unit")
	}
	return money.FromMinor(units.Decimal().IntPart(), places(currency))
}

// places is Stripe's number of decimals, which is not always ISO 4217's: ISK and UGX come in hundredths.
func places(currency money.Currency) int32 {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "JOD", "KWD", "OMR", "TND":
		return 3
	}
	return 2
}
