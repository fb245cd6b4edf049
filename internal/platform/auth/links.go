package auth

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// LinkLifetime is how long a one-time link waits to be used.
const LinkLifetime = 24 * time.Hour

// The console's paths for one-time links.
const (
	SetupPath = "/setup"
	ResetPath = "/reset"
)

// Link lets its holder choose a password, once. The zero Link is none.
type Link struct {
	path  string
	Token secret.Text
}

// URL is the address to hand over.
func (l Link) URL(publicURL string) string {
	return strings.TrimRight(publicURL, "/") + l.path + "?token=" + l.Token.Reveal()
}

func newLink(ctx context.Context, q postgres.Querier, path string, user UserID) (Link, error) {
	link := Link{path: path, Token: newToken("")}
	_, err := q.ExecContext(ctx, `
		WITH outdated AS (DELETE FROM password_links WHERE user_id = $2 OR expires_at <= now())
		INSERT INTO password_links (token_hash, user_id, expires_at) VALUES ($1, $2, now() + make_interval(secs => $3))`,
		digest(link.Token), user, LinkLifetime.Seconds())
	return link, err
}

// Staff whom the identity provider lets in first must not leave the server without an admin.
const hasUsers = ` EXISTS (SELECT FROM users WHERE issuer = '' OR 'admin' = ANY (roles)) `

// HasUsers reports whether there is a local user, or an admin from the identity provider.
func HasUsers(ctx context.Context, q postgres.Querier) (bool, error) {
	return postgres.Get[bool](ctx, q, `SELECT`+hasUsers)
}

// SetupLink makes a link to the form for the first admin. Once HasUsers,
// needed is false and every such link is dead.
func SetupLink(ctx context.Context, q postgres.Querier) (link Link, needed bool, err error) {
	if exist, err := HasUsers(ctx, q); err != nil || exist {
		return Link{}, false, err
	}
	link, err = newLink(ctx, q, SetupPath, "")
	return link, err == nil, err
}

// CheckSetupLink returns a fault unless the token can still set up the first admin.
func CheckSetupLink(ctx context.Context, q postgres.Querier, token secret.Text) error {
	valid, err := postgres.Get[bool](ctx, q, `
		SELECT EXISTS (SELECT FROM password_links WHERE token_hash = $1 AND user_id IS NULL AND expires_at > now())
			AND NOT`+hasUsers, digest(token))
	if err == nil && !valid {
		return fault.Gone("this set-up link is used up or has expired; sign in, or if there is no user yet, restart the server for a new link")
	}
	return err
}

// SetUp makes the first admin and returns a session.
func SetUp(ctx context.Context, db *sqlx.DB, token secret.Text, email string, password secret.Text) (Session, error) {
	// Checked before as well as under the lock, so that a stranger costs us neither a hash nor the lock.
	if err := CheckSetupLink(ctx, db, token); err != nil {
		return Session{}, err
	}
	return choosePassword(ctx, db, "setting up the first admin", password, false, func(tx *postgres.Tx, hash string) (UserID, error) {
		if err := lockUsers(ctx, tx); err != nil {
			return "", err
		}
		if err := CheckSetupLink(ctx, tx, token); err != nil {
			return "", err
		}
		user, err := insertUser(ctx, tx, audit.Actor(foldEmail(email)), email, hash, Roles{Admin})
		return user.ID, err
	})
}

// InviteUser adds a user with no password, and returns the link with which they choose one.
func InviteUser(ctx context.Context, db *sqlx.DB, actor audit.Actor, email string, roles Roles) (user User, link Link, err error) {
	err = postgres.InTx(ctx, db, "inviting a user", func(tx *postgres.Tx) error {
		if user, err = insertUser(ctx, tx, actor, email, "", roles); err != nil {
			return err
		}
		link, err = newLink(ctx, tx, ResetPath, user.ID)
		return err
	})
	return user, link, err
}

// ResetLink makes a link with which the user chooses a new password. It replaces
// any earlier link; the old password works until this one is used.
func ResetLink(ctx context.Context, db *sqlx.DB, actor audit.Actor, id UserID) (link Link, err error) {
	err = changeUser(ctx, db, id, func(tx *postgres.Tx, user User) error {
		if user.Disabled {
			return fault.Conflict("%s is disabled; enable the user first", user.Email)
		}
		if user.ByProvider {
			return fault.Conflict("%s signs in by the identity provider, and has no password here", user.Email)
		}
		if link, err = newLink(ctx, tx, ResetPath, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "user.reset_link", user.Email, "")
	})
	return link, err
}

// CheckResetLink returns the email of the user whose password the token can still set.
func CheckResetLink(ctx context.Context, q postgres.Querier, token secret.Text) (string, error) {
	user, err := linkHolder(ctx, q, token)
	return user.Email, err
}

func linkHolder(ctx context.Context, q postgres.Querier, token secret.Text) (credentials, error) {
	user, err := postgres.Get[credentials](ctx, q, `
		SELECT u.id, u.email, u.password_hash
		FROM password_links l JOIN users u ON u.id = l.user_id
		WHERE l.token_hash = $1 AND l.expires_at > now() AND NOT u.disabled`, digest(token))
	if errors.Is(err, sql.ErrNoRows) {
		return user, fault.Gone("this link is used up or has expired; ask an admin for a new one")
	}
	return user, err
}

// ResetPassword uses up the link, ends the user's sessions and returns a new one, which may await a code.
func ResetPassword(ctx context.Context, db *sqlx.DB, token, password secret.Text) (Session, error) {
	if _, err := linkHolder(ctx, db, token); err != nil {
		return Session{}, err
	}
	return choosePassword(ctx, db, "resetting a password", password, false, func(tx *postgres.Tx, hash string) (UserID, error) {
		if err := lockUsers(ctx, tx); err != nil {
			return "", err
		}
		user, err := linkHolder(ctx, tx, token)
		if err != nil {
			return "", err
		}
		return user.ID, replacePassword(ctx, tx, user, hash, "user.reset_password")
	})
}
