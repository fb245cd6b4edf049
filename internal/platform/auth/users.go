package auth

import (
	"context"
	"net/mail"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

// UserID names a user.
type UserID = ident.ID[userKind]

type userKind struct{}

func (userKind) Prefix() string { return "usr_" }

// User is a member of staff. Users are disabled, never deleted, as the audit log names them.
type User struct {
	ID    UserID `db:"id"`
	Email string `db:"email"`
	Roles Roles  `db:"roles"`
	// ByProvider is a user who signs in by the identity provider, which also gives the roles. Any other is local.
	ByProvider bool `db:"by_provider"`
	// HasCodes is a local user who signs in with one-time codes too. RecoveryCodes counts those unused.
	HasCodes      bool `db:"has_codes"`
	RecoveryCodes int  `db:"recovery_codes"`
	// Invited is true until a local user has chosen a password.
	Invited    bool       `db:"invited"`
	Disabled   bool       `db:"disabled"`
	SignedInAt *time.Time `db:"signed_in_at"`
	CreatedAt  time.Time  `db:"created_at"`
}

const (
	invited     = ` (password_hash = '' AND issuer = '') `
	userColumns = ` id, email, roles, issuer <> '' AS by_provider, code_key IS NOT NULL AS has_codes,
		(SELECT count(*) FROM recovery_codes WHERE user_id = users.id) AS recovery_codes,` + invited + `AS invited, disabled, signed_in_at, created_at `
)

// Users lists all staff by email, the disabled last.
func Users(ctx context.Context, q postgres.Querier) ([]User, error) {
	return postgres.Select[User](ctx, q, `SELECT`+userColumns+`FROM users ORDER BY disabled, email`)
}

// FindUser returns one user.
func FindUser(ctx context.Context, q postgres.Querier, id UserID) (User, error) {
	return postgres.Find[User](ctx, q, "user", `SELECT`+userColumns+`FROM users WHERE id = $1`, id)
}

// FindUserByEmail returns one user, whatever the letter case.
func FindUserByEmail(ctx context.Context, q postgres.Querier, email string) (User, error) {
	return postgres.Find[User](ctx, q, "user", `SELECT`+userColumns+`FROM users WHERE email = $1`, foldEmail(email))
}

// CreateUser adds a user who can sign in at once.
func CreateUser(ctx context.Context, db *sqlx.DB, actor audit.Actor, email string, password secret.Text, roles Roles) (User, error) {
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return User{}, err
	}
	var user User
	err = postgres.InTx(ctx, db, "creating a user", func(tx *postgres.Tx) error {
		user, err = insertUser(ctx, tx, actor, email, hash, roles)
		return err
	})
	return user, err
}

func insertUser(ctx context.Context, tx *postgres.Tx, actor audit.Actor, email, hash string, roles Roles) (User, error) {
	email, err := checkEmail(email)
	if err != nil {
		return User{}, err
	}
	if roles, err = roles.within(StaffRoles); err != nil {
		return User{}, err
	}
	user, err := postgres.Get[User](ctx, tx,
		`INSERT INTO users (id, email, roles, password_hash) VALUES ($1, $2, $3, $4) RETURNING`+userColumns,
		ident.New[UserID](), email, roles, hash)
	if postgres.Violates(err, "users_email") {
		return User{}, &fault.Error{Kind: fault.KindConflict, Field: "email", Message: email + " already belongs to a user"}
	}
	if err != nil {
		return User{}, err
	}
	return user, audit.Record(ctx, tx, actor, "user.create", email, roles.String())
}

// checkEmail returns the email folded.
func checkEmail(email string) (string, error) {
	email = foldEmail(email)
	if err := text.CheckID("email", email); err != nil {
		return "", err
	}
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return "", fault.Invalid("email", "%q is not an address such as name@example.com", text.Clip(email, 60))
	}
	return email, nil
}

func foldEmail(email string) string { return strings.ToLower(strings.TrimSpace(text.Text(email))) }

// SetRoles replaces a user's roles, from their next request on.
func SetRoles(ctx context.Context, db *sqlx.DB, actor audit.Actor, id UserID, roles Roles) error {
	roles, err := roles.within(StaffRoles)
	if err != nil {
		return err
	}
	return changeUser(ctx, db, id, func(tx *postgres.Tx, user User) error {
		if user.ByProvider {
			return fault.Conflict("%s has roles from groups at the identity provider; change them there", user.Email)
		}
		if _, err := tx.ExecContext(ctx, `UPDATE users SET roles = $2 WHERE id = $1`, id, roles); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "user.set_roles", user.Email, "from "+user.Roles.String()+" to "+roles.String())
	})
}

// DisableUser ends the user's sessions and links, and refuses new ones.
func DisableUser(ctx context.Context, db *sqlx.DB, actor audit.Actor, id UserID, reason string) error {
	reason, err := text.Note("reason", reason)
	if err != nil {
		return err
	}
	return changeUser(ctx, db, id, func(tx *postgres.Tx, user User) error {
		if user.Disabled {
			return fault.Conflict("%s is already disabled", user.Email)
		}
		if _, err := tx.ExecContext(ctx, `UPDATE users SET disabled = true WHERE id = $1`, id); err != nil {
			return err
		}
		if err := revokeTokens(ctx, tx, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "user.disable", user.Email, reason)
	})
}

// EnableUser lets a disabled user sign in again.
func EnableUser(ctx context.Context, db *sqlx.DB, actor audit.Actor, id UserID) error {
	return changeUser(ctx, db, id, func(tx *postgres.Tx, user User) error {
		if !user.Disabled {
			return fault.Conflict("%s is not disabled", user.Email)
		}
		if _, err := tx.ExecContext(ctx, `UPDATE users SET disabled = false WHERE id = $1`, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "user.enable", user.Email, "")
	})
}

// changeUser undoes a change that would leave no admin who can sign in.
func changeUser(ctx context.Context, db *sqlx.DB, id UserID, change func(*postgres.Tx, User) error) error {
	return postgres.InTx(ctx, db, "changing user "+id.String(), func(tx *postgres.Tx) error {
		if err := lockUsers(ctx, tx); err != nil {
			return err
		}
		user, err := FindUser(ctx, tx, id)
		if err != nil {
			return err
		}
		if err := change(tx, user); err != nil || !user.activeAdmin() {
			return err
		}
		remains, err := postgres.Get[bool](ctx, tx,
			`SELECT EXISTS (SELECT FROM users WHERE 'admin' = ANY (roles) AND NOT disabled AND NOT`+invited+`)`)
		if err == nil && !remains {
			return fault.Conflict("%s is the last admin who can sign in; make another admin first", user.Email)
		}
		return err
	})
}

func (u User) activeAdmin() bool { return u.Roles.Has(Admin) && !u.Disabled && !u.Invited }

// lockUsers serializes changes to users: two admins who demote each
// other at once would otherwise each see the other remain. Reads go on.
func lockUsers(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE`)
	return err
}

func revokeTokens(ctx context.Context, tx *postgres.Tx, id UserID) error {
	_, err := tx.ExecContext(ctx, `
		WITH links AS (DELETE FROM password_links WHERE user_id = $1)
		DELETE FROM sessions WHERE user_id = $1`, id)
	return err
}
