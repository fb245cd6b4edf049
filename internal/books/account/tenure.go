package account

import (
	"time"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Tenure is the time for which an account owned one of our addresses.
type Tenure struct {
	Address address.Address `db:"address" json:"address"`
	Account ident.Account   `db:"account" json:"account"`
	// Since is nil for an owner from the beginning, and Until for the present one.
	Since *time.Time `db:"since" json:"since"`
	Until *time.Time `db:"until" json:"until"`
}

// Covers reports whether the account owned the address at a time.
func (t Tenure) Covers(at time.Time) bool {
	return (t.Since == nil || !at.Before(*t.Since)) && (t.Until == nil || at.Before(*t.Until))
}
