package auth

import (
	"context"
	"crypto/hmac"
	"database/sql"
	"encoding/hex"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// SessionLifetime covers a long working day.
const SessionLifetime = 16 * time.Hour

// ErrUnauthenticated is the one answer to a wrong, unknown, expired or disabled
// password, session or key, so that it tells nothing about who exists.
var ErrUnauthenticated = errors.New("the credentials are not valid")

// Attempt is one try at signing in.
type Attempt struct {
	Email    string
	Password secret.Text
	// Client is the network address that the attempt came from.
	Client string
	// Browser is what an earlier Session left in the same browser, if one did.
	Browser secret.Text
}

// Session is what a sign-in leaves in the browser.
type Session struct {
	Token secret.Text
	// AwaitsCode means that the token opens nothing, and is only good for FinishSignIn.
	AwaitsCode bool
	// Browser outlasts the session, and shows at a later Attempt that this browser has known the password.
	Browser secret.Text
}

type credentials struct {
	ID       UserID `db:"id"`
	Email    string `db:"email"`
	Hash     string `db:"password_hash"`
	HasCodes bool   `db:"has_codes"`
}

// browserMark cannot be guessed, as the hash holds a random salt, and it changes with the password.
func (c credentials) browserMark() secret.Text {
	if c.Hash == "" {
		return ""
	}
	return secret.Text(hex.EncodeToString(digest("browser\x00" + c.Hash)))
}

// SignIn returns a new session, ErrUnauthenticated or a Throttled.
func SignIn(ctx context.Context, db *sqlx.DB, attempt Attempt) (Session, error) {
	user, err := checkPassword(ctx, db, attempt)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = postgres.InTx(ctx, db, "signing in", func(tx *postgres.Tx) error {
		session, err = openSession(ctx, tx, user, false)
		if err != nil || session.AwaitsCode {
			return err
		}
		return audit.Record(ctx, tx, audit.Actor(user.Email), "user.sign_in", user.Email, "from "+attempt.Client)
	})
	return session, err
}

func checkPassword(ctx context.Context, db *sqlx.DB, attempt Attempt) (credentials, error) {
	attempt.Email = foldEmail(attempt.Email)
	user, err := postgres.Get[credentials](ctx, db,
		`SELECT id, email, password_hash, code_key IS NOT NULL AS has_codes FROM users WHERE email = $1 AND NOT disabled`, attempt.Email)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return credentials{}, err
	}
	familiar := attempt.Browser != "" && hmac.Equal([]byte(attempt.Browser), []byte(user.browserMark()))
	throttle := passwordThrottle(attempt, familiar)
	last, err := throttle.spend(ctx, db)
	if err != nil {
		return credentials{}, err
	}
	matches, err := passwordMatches(ctx, user.Hash, attempt.Password)
	if err != nil {
		return credentials{}, err
	}
	if matches {
		return user, throttle.forgive(ctx, db)
	}
	// Strangers must not be able to fill a log that only grows, so single failures stay out of it.
	if last && user.ID != "" {
		if err := audit.Record(ctx, db, audit.System, "user.throttle", user.Email, "too many wrong passwords, the last from "+attempt.Client); err != nil {
			return credentials{}, err
		}
	}
	return credentials{}, ErrUnauthenticated
}

func checkCurrentPassword(ctx context.Context, db *sqlx.DB, current Attempt) (credentials, error) {
	user, err := checkPassword(ctx, db, current)
	if errors.Is(err, ErrUnauthenticated) {
		return user, fault.Invalid("current_password", "is not right")
	}
	return user, err
}

// openSession refuses a user who was disabled, or whose password changed, since it was checked.
func openSession(ctx context.Context, tx *postgres.Tx, user credentials, codeGiven bool) (Session, error) {
	token := newToken("")
	awaitsCode, err := postgres.Get[bool](ctx, tx, `
		WITH signed_in AS (
			UPDATE users SET signed_in_at = CASE WHEN code_key IS NULL OR $5 THEN now() ELSE signed_in_at END
			WHERE id = $1 AND password_hash = $2 AND NOT disabled RETURNING id, code_key IS NOT NULL AND NOT $5 AS awaits_code
		), expired AS (
			DELETE FROM sessions WHERE user_id IN (SELECT id FROM signed_in) AND expires_at <= now()
		)
		INSERT INTO sessions (token_hash, user_id, awaits_code, expires_at)
		SELECT $3, id, awaits_code, now() + CASE WHEN awaits_code THEN make_interval(secs => $6) ELSE make_interval(secs => $4) END
		FROM signed_in RETURNING awaits_code`,
		user.ID, user.Hash, digest(token), SessionLifetime.Seconds(), codeGiven, CodeWait.Seconds())
	if errors.Is(err, sql.ErrNoRows) {
		return Session{}, ErrUnauthenticated
	}
	return Session{Token: token, AwaitsCode: awaitsCode, Browser: user.browserMark()}, err
}

// BySession returns the signed-in user, or ErrUnauthenticated. Nothing is
// cached, so a change of roles or a disabling holds at once in every process.
func BySession(ctx context.Context, q postgres.Querier, token secret.Text) (Caller, error) {
	return callerOf(ctx, q, token, `
		SELECT u.id, u.email AS actor, u.roles, u.issuer <> '' AS by_provider,
			u.issuer = '' AND u.code_key IS NULL AND`+codesRequired+`AS must_enrol
		FROM sessions s JOIN users u ON u.id = s.user_id
		WHERE s.token_hash = $1 AND s.expires_at > now() AND NOT s.awaits_code AND NOT u.disabled`)
}

// callerOf runs a query whose one parameter is the token's digest.
func callerOf(ctx context.Context, q postgres.Querier, token secret.Text, statement string) (Caller, error) {
	caller, err := postgres.Get[Caller](ctx, q, statement, digest(token))
	if errors.Is(err, sql.ErrNoRows) {
		return Caller{}, ErrUnauthenticated
	}
	return caller, err
}

// SignOut ends one session.
func SignOut(ctx context.Context, db *sqlx.DB, caller Caller, token secret.Text) error {
	return postgres.InTx(ctx, db, "signing out", func(tx *postgres.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM sessions WHERE token_hash = $1`, digest(token)); err != nil {
			return err
		}
		return audit.Record(ctx, tx, caller.Actor, "user.sign_out", string(caller.Actor), "")
	})
}

// ChangePassword checks the current password as a sign-in would, ends all the
// user's sessions and links, and returns a new session.
func ChangePassword(ctx context.Context, db *sqlx.DB, current Attempt, password secret.Text) (Session, error) {
	user, err := checkCurrentPassword(ctx, db, current)
	if err != nil {
		return Session{}, err
	}
	// The session that asks has given its code.
	return choosePassword(ctx, db, "changing a password", password, true, func(tx *postgres.Tx, hash string) (UserID, error) {
		return user.ID, replacePassword(ctx, tx, user, hash, "user.change_password")
	})
}

// choosePassword hashes a new password, has it stored, and opens a session for the user that store names.
func choosePassword(ctx context.Context, db *sqlx.DB, doing string, password secret.Text, codeGiven bool,
	store func(tx *postgres.Tx, hash string) (UserID, error),
) (session Session, err error) {
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return Session{}, err
	}
	err = postgres.InTx(ctx, db, doing, func(tx *postgres.Tx) error {
		id, err := store(tx, hash)
		if err != nil {
			return err
		}
		session, err = openSession(ctx, tx, credentials{ID: id, Hash: hash}, codeGiven)
		return err
	})
	return session, err
}

func replacePassword(ctx context.Context, tx *postgres.Tx, user credentials, hash string, action audit.Action) error {
	// If the old hash has changed meanwhile this changes nothing, and openSession refuses.
	if _, err := tx.ExecContext(ctx,
		`UPDATE users SET password_hash = $3 WHERE id = $1 AND password_hash = $2`, user.ID, user.Hash, hash); err != nil {
		return err
	}
	if err := revokeTokens(ctx, tx, user.ID); err != nil {
		return err
	}
	if err := clearAttempts(ctx, tx, user.Email); err != nil {
		return err
	}
	return audit.Record(ctx, tx, audit.Actor(user.Email), action, user.Email, "")
}

// SignOutEveryone ends every session and one-time link. A restore brings back those that were ended or used since its backup.
func SignOutEveryone(ctx context.Context, tx *postgres.Tx) error {
	_, err := tx.ExecContext(ctx, `WITH links AS (DELETE FROM password_links) DELETE FROM sessions`)
	return err
}
