// Package auth knows who is calling and what they may do: users and their
// sessions, API keys, and the one table of permissions that the API and the
// console share.
package auth

import (
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Role is a job. A user or a key may have several.
type Role string

// The roles.
const (
	Support  Role = "support"
	Finance  Role = "finance"
	Operator Role = "operator"
	Admin    Role = "admin"
	// Customer is for API keys only, each tied to one account.
	Customer Role = "customer"
	// Sender is for the API keys of platforms that ask before they send, for all accounts or for one.
	Sender Role = "sender"
)

// Roles is a set of roles.
type Roles []Role

// The roles that a user and a key may have.
var (
	StaffRoles = Roles{Support, Finance, Operator, Admin}
	KeyRoles   = Roles{Support, Finance, Operator, Admin, Customer, Sender}
)

// Permission is what a route asks of its caller.
type Permission string

// The permissions.
const (
	// Read covers search, events, deliveries, threads, accounts and the ledger.
	Read Permission = "read"
	// ReadOwn also admits a customer's key, which the handler must confine to Caller.Account.
	ReadOwn Permission = "read_own"
	// ReadReservations and Reserve also admit a sender's key, which the handler must confine if it has an account.
	ReadReservations Permission = "read_reservations"
	// Reserve covers quotes, and making, linking and releasing reservations.
	Reserve         Permission = "reserve"
	ReviewConflicts Permission = "review_conflicts"
	Export          Permission = "export"
	// MoveMoney covers top-ups, refunds, adjustments and resolving incidents.
	MoveMoney Permission = "move_money"
	// ManageAccounts covers accounts, numbers, rates, imports, reconciliation, reviews and the month close.
	ManageAccounts Permission = "manage_accounts"
	// Operate covers replays, held events, pausing, the smoke test and resending.
	Operate Permission = "operate"
	// Administer covers sources, secrets, destinations, users, keys and the audit log.
	Administer Permission = "administer"
)

var grants = map[Permission]Roles{
	Read:             StaffRoles,
	ReadOwn:          {Support, Finance, Operator, Admin, Customer},
	ReadReservations: {Support, Finance, Operator, Admin, Sender},
	Reserve:          {Sender, Finance, Admin},
	ReviewConflicts:  StaffRoles,
	Export:           {Finance, Admin},
	MoveMoney:        {Finance, Admin},
	ManageAccounts:   {Finance, Admin},
	Operate:          {Operator, Admin},
	Administer:       {Admin},
}

// Roles lists the roles that hold the permission.
func (p Permission) Roles() Roles { return slices.Clone(grants[p]) }

// Needs names those roles for a sentence: "the finance or admin role".
func (p Permission) Needs() string {
	return "the " + strings.Join(postgres.Array(grants[p]), " or ") + " role"
}

// Caller is a signed-in user or a valid API key. The zero Caller may do nothing.
type Caller struct {
	Actor audit.Actor `db:"actor"`
	// ID is the user's or key's own. It never changes, so it can scope idempotency keys.
	ID    string `db:"id"`
	Roles Roles  `db:"roles"`
	// Account is set for a customer's key, and for a sender's that serves one account.
	Account ident.Account `db:"account"`
	// ByProvider is a user who signs in by the identity provider.
	ByProvider bool `db:"by_provider"`
	// MustEnrol is a user who lacks the one-time codes that are required, and may only set them up.
	MustEnrol bool `db:"must_enrol"`
}

// Can reports whether any of the caller's roles holds the permission.
func (c Caller) Can(permission Permission) bool {
	return slices.ContainsFunc(grants[permission], c.Roles.Has)
}

// Require is Can as a fault that names the roles needed.
func (c Caller) Require(permission Permission) error {
	if c.Can(permission) {
		return nil
	}
	return fault.Forbidden("this needs %s", permission.Needs())
}

// IsCustomer reports whether the caller sees one account only, white-labelled.
func (c Caller) IsCustomer() bool { return c.Roles.Has(Customer) }

// ParseRoles reads role names in any letter case, singly or separated by commas.
func ParseRoles(names ...string) Roles {
	var roles Roles
	for _, name := range strings.Fields(strings.ReplaceAll(strings.Join(names, " "), ",", " ")) {
		roles = append(roles, Role(strings.ToLower(name)))
	}
	return roles
}

// within checks the roles against those allowed, and returns each once, in that order.
func (r Roles) within(allowed Roles) (Roles, error) {
	for _, role := range r {
		if _, err := query.Choose("role", string(role), allowed); err != nil {
			return nil, err
		}
	}
	chosen := r.among(allowed)
	if len(chosen) == 0 {
		return nil, fault.Invalid("role", "is required; choose from %s", allowed)
	}
	return chosen, nil
}

// among returns those of the allowed roles that are in the set.
func (r Roles) among(allowed Roles) Roles {
	return slices.DeleteFunc(slices.Clone(allowed), func(role Role) bool { return !r.Has(role) })
}

// Has reports whether the role is in the set.
func (r Roles) Has(role Role) bool { return slices.Contains(r, role) }

func (r Roles) String() string { return strings.Join(postgres.Array(r), ", ") }

// Value writes a text[] column.
func (r Roles) Value() (driver.Value, error) { return postgres.Array(r).Value() }

// Scan reads a text[] column.
func (r *Roles) Scan(value any) error {
	var names pq.StringArray
	err := names.Scan(value)
	*r = ParseRoles(names...)
	return err
}
