package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) signInRoutes() []Route {
	return []Route{
		get("/login", Public, c.signInPage),
		post("/login", Public, c.signIn).from("/login"),
		post("/logout", auth.Read, c.signOut).beforeEnrolment(),
		get(auth.SetupPath, Public, c.setupPage),
		post(auth.SetupPath, Public, c.setUp).from(auth.SetupPath),
		get(auth.ResetPath, Public, c.resetPage),
		post(auth.ResetPath, Public, c.resetPassword).from(auth.ResetPath),
		get("/password", auth.Read, c.passwordPage),
		post("/password", auth.Read, c.changePassword).from("/password"),
	}
}

// signInURL remembers the page that was asked for. A form cannot be sent again by a redirect, so for one it remembers the form's page.
func signInURL(asked *http.Request) string {
	switch form, err := url.Parse(asked.Referer()); {
	case asked.URL.RequestURI() == "/":
		return "/login"
	case asked.Method == http.MethodGet:
		return views.URL("/login", "next", asked.URL.RequestURI())
	case asked.URL.Path == "/logout":
		return views.URL("/login", "ended", "true")
	case err == nil && form.Path != "":
		return views.URL("/login", "next", form.RequestURI(), "unsent", "true")
	default:
		return views.URL("/login", "unsent", "true")
	}
}

// carriedData reports that the sign-in page stands in for a request with a body or a query. That may have been
// a webhook to a wrong URL, whose sender would take a 200 to mean that it is stored.
func carriedData(signIn *url.URL) bool {
	values, err := url.ParseQuery(signIn.RawQuery)
	next := values.Get("next")
	values.Del("next")
	return err != nil || len(values) > 0 || strings.Contains(next, "?")
}

// next is the page to go on to. A crafted sign-in link must not lead to another site, and browsers read a backslash as a slash.
func (r *request) next() string {
	next := r.http.FormValue("next")
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func (r *request) attempt(email, passwordField string) auth.Attempt {
	return auth.Attempt{Email: email, Password: r.secret(passwordField), Client: r.gin.ClientIP(), Browser: r.cookie(browserCookie)}
}

func (r *request) keepSession(session auth.Session) {
	if session.AwaitsCode {
		r.setCookie(awaitingCookie, session.Token, auth.CodeWait)
	} else {
		r.setCookie(sessionCookie, session.Token, auth.SessionLifetime)
	}
	if session.Browser != "" {
		r.setCookie(browserCookie, session.Browser, browserLifetime)
	}
}

func (r *request) enter(session auth.Session, path string) error {
	r.keepSession(session)
	if session.AwaitsCode {
		path = views.URL(askCodePath, "next", path)
	}
	return r.redirect(path)
}

func (c *Console) signInPage(r *request) error {
	hasUsers, err := auth.HasUsers(r.ctx, c.DB)
	if err != nil {
		return err
	}
	if !r.posted() && carriedData(r.http.URL) {
		r.status = http.StatusUnauthorized
	}
	return r.show(views.SignInPage(r.next(), hasUsers, c.Provider != nil))
}

func (c *Console) signIn(r *request) error {
	session, err := auth.SignIn(r.ctx, c.DB, r.attempt(r.field("email"), "password"))
	if err != nil {
		return err
	}
	return r.enter(session, r.next())
}

func (c *Console) signOut(r *request) error {
	if err := auth.SignOut(r.ctx, c.DB, r.caller, r.cookie(sessionCookie)); err != nil {
		return err
	}
	r.clearCookie(sessionCookie)
	return r.redirect("/login")
}

func (c *Console) setupPage(r *request) error {
	token := r.http.FormValue("token")
	if err := auth.CheckSetupLink(r.ctx, c.DB, secret.Text(token)); err != nil {
		return err
	}
	return r.show(views.SetupPage(token))
}

func (c *Console) setUp(r *request) error {
	session, err := auth.SetUp(r.ctx, c.DB, r.secret("token"), r.field("email"), r.secret("password"))
	if err != nil {
		return err
	}
	return r.enter(session, "/")
}

func (c *Console) resetPage(r *request) error {
	token := r.http.FormValue("token")
	email, err := auth.CheckResetLink(r.ctx, c.DB, secret.Text(token))
	if err != nil {
		return err
	}
	return r.show(views.ResetPage(token, email))
}

func (c *Console) resetPassword(r *request) error {
	session, err := auth.ResetPassword(r.ctx, c.DB, r.secret("token"), r.secret("password"))
	if err != nil {
		return err
	}
	return r.enter(session, "/")
}

func (c *Console) passwordPage(r *request) error {
	user, err := auth.FindUser(r.ctx, c.DB, r.userID())
	if err != nil {
		return err
	}
	if user.ByProvider {
		return r.show(views.ByProviderPage("Change password"))
	}
	return r.show(views.PasswordPage(user, c.Provider != nil))
}

func (c *Console) changePassword(r *request) error {
	session, err := auth.ChangePassword(r.ctx, c.DB, r.attempt(string(r.actor), "current_password"), r.secret("password"))
	if err != nil {
		return err
	}
	r.keepSession(session)
	return r.done("/password", "Your password is changed, and you are signed out everywhere else.")
}
