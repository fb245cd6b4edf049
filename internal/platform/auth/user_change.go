package auth

import (
	"cmp"
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/value/text"
)

// NoReason is written to the audit log when an API call gives no reason.
const NoReason = "no reason given"

// UserChanges leaves alone whatever is nil.
type UserChanges struct {
	Roles    *Roles
	Disabled *bool
	Reason   string
}

// ChangeUser brings a user to the state asked for. Each step that can be refused comes before
// the other, and at no moment can the user do more than before or after.
func ChangeUser(ctx context.Context, db *sqlx.DB, actor audit.Actor, id UserID, changes UserChanges) error {
	reason, err := text.OptionalNote("reason", changes.Reason)
	if err != nil {
		return err
	}
	user, err := FindUser(ctx, db, id)
	if err != nil {
		return err
	}
	roles := user.Roles
	if changes.Roles != nil {
		roles, err = changes.Roles.within(StaffRoles)
	}
	differs, switches := !slices.Equal(roles, user.Roles), changes.Disabled != nil && *changes.Disabled != user.Disabled
	// SetRoles refuses a user whose roles come from the identity provider, who must not be disabled first.
	if err == nil && switches && !user.Disabled && (!differs || !user.ByProvider) {
		err = DisableUser(ctx, db, actor, id, cmp.Or(reason, NoReason))
	}
	if err == nil && differs {
		err = SetRoles(ctx, db, actor, id, roles)
	}
	if err == nil && switches && user.Disabled {
		err = EnableUser(ctx, db, actor, id)
	}
	return err
}
