package journal

import (
	"fmt"
	"strings"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Cause names what an edit must touch to release a hold. The triggers that call note_mend spell the same words.
type Cause string

// OfAccount is resolved by adding the account.
func OfAccount(id ident.Account) Cause { return causeOf("account", id) }

// OfNumber is resolved by a change of the number's owner.
func OfNumber(own address.Address) Cause { return causeOf("number", own) }

// OfPayer is resolved by mapping the payer to an account.
func OfPayer(payer string) Cause { return causeOf("payer", payer) }

// OfSource is resolved by resuming the source.
func OfSource(name ident.Source) Cause { return causeOf("source", name) }

func causeOf[Name ~string](kind string, name Name) Cause {
	if name == "" {
		return ""
	}
	return Cause(kind + " " + string(name) + " ")
}

// This many digits identify a country or an area code, but no person.
const rateDigits = 4

var unspaced = strings.NewReplacer("-", "", "_", "", " ", "")

// OfRate is resolved by a rate that may cover the usage, or by a change of the source's pricing.
func OfRate(usage rates.Usage, from ident.Source) Cause {
	digits := usage.Outside.Leading()
	return Cause(fmt.Sprintf("rate %s %s %s %s source=%s account=%s category=%s", usage.Direction, usage.Currency,
		unspaced.Replace(strings.ToLower(string(usage.Channel))), digits[:min(len(digits), rateDigits)],
		from, usage.Account, unspaced.Replace(strings.ToLower(usage.Category))))
}
