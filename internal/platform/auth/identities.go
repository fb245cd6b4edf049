package auth

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Identity is a person for whom an identity provider has just vouched. Issuer and Subject say who, and never the email.
type Identity struct {
	Issuer, Subject string
	// Email is verified.
	Email string
	// Roles are those that the person's groups give, and may be none.
	Roles Roles
}

var errNoRole = fault.Forbidden("none of your groups at the identity provider gives a role here; ask an admin")

func (i Identity) checked() (_ Identity, err error) {
	if text.CheckID("subject", i.Subject) != nil {
		return i, fault.Forbidden("the identity provider's token has no usable subject")
	}
	i.Roles = i.Roles.among(StaffRoles)
	i.Email, err = checkEmail(i.Email)
	return i, err
}

// SignInByProvider opens a session with the identity's present email and roles. The first one adds the user.
func SignInByProvider(ctx context.Context, db *sqlx.DB, identity Identity) (session Session, err error) {
	if identity, err = identity.checked(); err != nil {
		return Session{}, err
	}
	err = postgres.InTx(ctx, db, "signing in by the identity provider", func(tx *postgres.Tx) error {
		if err := lockUsers(ctx, tx); err != nil {
			return err
		}
		user, err := postgres.Get[User](ctx, tx, `SELECT`+userColumns+`FROM users WHERE issuer = $1 AND subject = $2`, identity.Issuer, identity.Subject)
		switch isNew := errors.Is(err, sql.ErrNoRows); {
		case err != nil && !isNew:
			return err
		case user.Disabled:
			return fault.Forbidden("%s is disabled here; ask an admin", user.Email)
		case len(identity.Roles) == 0 && isNew:
			return errNoRole
		case len(identity.Roles) == 0:
			return turnAway(ctx, tx, user)
		}
		if err := requireFreeEmail(ctx, tx, identity.Email, user.ID); err != nil {
			return err
		}
		if user.ID == "" {
			if user, err = insertUser(ctx, tx, audit.Actor(identity.Email), identity.Email, "", identity.Roles); err != nil {
				return err
			}
		}
		session, err = admitIdentity(ctx, tx, user, identity)
		return err
	})
	if err == nil && session.Token == "" {
		return Session{}, errNoRole
	}
	return session, err
}

// turnAway ends the sessions of a user whose groups no longer give a role.
func turnAway(ctx context.Context, tx *postgres.Tx, user User) error {
	if err := revokeTokens(ctx, tx, user.ID); err != nil {
		return err
	}
	return audit.Record(ctx, tx, audit.System, "user.refuse", user.Email, "no group at the identity provider gives a role")
}

func requireFreeEmail(ctx context.Context, q postgres.Querier, email string, owner UserID) error {
	switch holder, err := FindUserByEmail(ctx, q, email); {
	case fault.Is(err, fault.KindNotFound):
		return nil
	case err != nil || holder.ID == owner:
		return err
	case holder.ByProvider:
		return fault.Forbidden("%s belongs to another identity at the provider; if that was you, ask an admin to unlink it", email)
	default:
		return fault.Forbidden("%s belongs to a local user; sign in with your password, then choose Change password to switch to single sign-on", email)
	}
}

// admitIdentity makes the user what the provider says, and opens a session.
func admitIdentity(ctx context.Context, tx *postgres.Tx, user User, identity Identity) (Session, error) {
	// With an admin in, a link to set up the first one must never work again.
	if _, err := tx.ExecContext(ctx, `
		WITH setup AS (DELETE FROM password_links WHERE user_id IS NULL AND 'admin' = ANY ($5))
		UPDATE users SET issuer = $2, subject = $3, email = $4, roles = $5, password_hash = '' WHERE id = $1`,
		user.ID, identity.Issuer, identity.Subject, identity.Email, identity.Roles); postgres.Violates(err, "users_identity") {
		return Session{}, fault.Conflict("that identity at the provider already belongs to another user")
	} else if err != nil {
		return Session{}, err
	}
	if user.Email != identity.Email {
		if err := audit.Record(ctx, tx, audit.System, "user.set_email", identity.Email, "from "+user.Email+", by the identity provider"); err != nil {
			return Session{}, err
		}
	}
	if !slices.Equal(user.Roles, identity.Roles) {
		change := "from " + user.Roles.String() + " to " + identity.Roles.String() + ", by the identity provider's groups"
		if err := audit.Record(ctx, tx, audit.System, "user.set_roles", identity.Email, change); err != nil {
			return Session{}, err
		}
	}
	session, err := openSession(ctx, tx, credentials{ID: user.ID}, false)
	if err != nil {
		return Session{}, err
	}
	return session, audit.Record(ctx, tx, audit.Actor(identity.Email), "user.sign_in", identity.Email, "by "+identity.Issuer)
}

// LinkIdentity hands a local user, who has given proof, over to the provider. Their password, codes and sessions end.
func LinkIdentity(ctx context.Context, db *sqlx.DB, id UserID, identity Identity) (session Session, err error) {
	if identity, err = identity.checked(); err != nil {
		return Session{}, err
	}
	err = changeUser(ctx, db, id, func(tx *postgres.Tx, user User) error {
		switch {
		case user.ByProvider:
			return fault.Conflict("%s already signs in by the identity provider", user.Email)
		case user.Email != identity.Email:
			return fault.Conflict("the identity provider knows you as %s, and not as %s, so nothing was changed", identity.Email, user.Email)
		case len(identity.Roles) == 0:
			return errNoRole
		}
		if err := errors.Join(dropCodes(ctx, tx, id), revokeTokens(ctx, tx, id)); err != nil {
			return err
		}
		if err := audit.Record(ctx, tx, audit.Actor(user.Email), "user.link", user.Email, "to "+identity.Subject+" at "+identity.Issuer); err != nil {
			return err
		}
		session, err = admitIdentity(ctx, tx, user, identity)
		return err
	})
	return session, err
}

// UnlinkIdentity makes a provider's user a local one with no password yet, for when their identity there is gone.
func UnlinkIdentity(ctx context.Context, db *sqlx.DB, actor audit.Actor, id UserID, reason string) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return changeUser(ctx, db, id, func(tx *postgres.Tx, user User) error {
		if !user.ByProvider {
			return fault.Conflict("%s does not sign in by the identity provider", user.Email)
		}
		if _, err := tx.ExecContext(ctx, `UPDATE users SET issuer = '', subject = '' WHERE id = $1`, id); err != nil {
			return err
		}
		if err := revokeTokens(ctx, tx, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "user.unlink", user.Email, reason)
	})
}
