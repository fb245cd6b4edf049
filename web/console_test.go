package web

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func TestSignInReturnsToLocalPagesOnly(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	email := s.user(auth.Support).Email
	for next, want := range map[string]string{
		"/audit?q=a%20b": "/audit?q=a%20b", "": "/", "//example.com": "/", `/\example.com`: "/", "/\t/example.com": "/", "https://example.com": "/",
	} {
		got := s.stranger().post("/login", "email", email, "password", testPassword, "next", next)
		assert.Equal(t, want, got.header.Get("Location"), next)
		assert.Contains(t, got.header.Get("Set-Cookie"), "HttpOnly; SameSite=Lax")
	}
}

func TestWrongPasswordsAreRefusedThenThrottled(t *testing.T) {
	t.Parallel()
	v := newSite(t).stranger()
	for range 10 {
		got := v.post("/login", "email", "a@example.com", "password", "my guess")
		require.Equal(t, http.StatusUnauthorized, got.status)
		require.Contains(t, got.body, `value="a@example.com"`)
		require.NotContains(t, got.body, "my guess")
	}
	assert.Equal(t, http.StatusTooManyRequests, v.post("/login", "email", "a@example.com", "password", "my guess").status)
}

func TestABrowserThatHasSignedInIsNotShutOutByOthersAtItsAddress(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	owner, other := s.signedIn(auth.Support), s.stranger()
	owner.post("/logout")
	for range 10 {
		other.post("/login", "email", "support@example.com", "password", "my guess")
	}
	refused := other.post("/login", "email", "support@example.com", "password", testPassword)
	assert.Equal(t, http.StatusTooManyRequests, refused.status)
	assert.Contains(t, refused.body, "Too many wrong passwords; try again in 15 minutes")
	assert.Equal(t, http.StatusSeeOther, owner.post("/login", "email", "support@example.com", "password", testPassword).status)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	t.Parallel()
	v := newSite(t).signedIn(auth.Admin)
	for _, bad := range []struct {
		got    answer
		status int
		want   string
	}{
		{v.get("/audit?from=yesterday"), 400, `value="yesterday" aria-describedby=`},
		{v.get("/audit?cursor=nonsense"), 400, "Cursor is not a cursor from this list"},
		{v.get("/audit?actr=x"), 400, "Actr is not a parameter here"},
		{v.get("/audit?q=%zz"), 400, "could not be read"},
		{v.get("/users/%00"), 404, "There is no user"},
		{v.post("/keys", "name", "<b>", "role", "customer"), 400, `value="&lt;b&gt;"`},
		{v.post("/keys", "name", strings.Repeat("x", maxFormBytes)), 413, "limit of 256 KiB"},
		{v.post("/users", "email", "admin@example.com", "role", "admin"), 409, "already belongs to a user"},
		{v.send(http.MethodPost, "/logout", "", http.Header{"Sec-Fetch-Site": {"cross-site"}}), 403, "another site"},
	} {
		assert.Equal(t, bad.status, bad.got.status, bad.want)
		assert.Contains(t, bad.got.body, bad.want)
		assert.Equal(t, contentSecurityPolicy, bad.got.header.Get("Content-Security-Policy"))
	}
}

func TestAnyIDSurvivesItsLink(t *testing.T) {
	t.Parallel()
	v := newSite(t, get("/echo/:id", Public, func(r *request) error {
		return r.download("id.txt", "text/plain", func(w io.Writer) error {
			_, err := io.WriteString(w, r.param("id"))
			return err
		})
	})).stranger()
	for _, id := range []string{"a/b+c", "+12025550100", "50% ?#", "%2F", "לקוח"} {
		assert.Equal(t, id, v.get(views.Path("/echo", id)).body)
	}
}

func TestSearchOpensTheIDsOfMonthEnd(t *testing.T) {
	t.Parallel()
	v := newSite(t).signedIn(auth.Finance)
	for id, page := range map[string]string{
		ident.New[reconcile.ID]().String():           "/reconcile/",
		ident.New[reconcile.CorrectionID]().String(): "/corrections/",
		ident.New[outage.ID]().String():              "/outages/",
	} {
		assert.Equal(t, page+id, v.get("/search?q="+id).header.Get("Location"))
	}
}

func TestAFailedDownloadNeverLooksWhole(t *testing.T) {
	t.Parallel()
	s := newSite(t, get("/export", Public, func(r *request) error {
		return r.download("rows.csv", "text/csv", func(w io.Writer) error {
			_, err := io.WriteString(w, strings.Repeat("row\n", 100_000))
			return errors.Join(err, io.ErrUnexpectedEOF)
		})
	}))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.PublicURL+"/export", nil)
	require.NoError(t, err)
	response, err := s.stranger().client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestDatabaseTroubleIsA503AndSignsNobodyOut(t *testing.T) {
	t.Parallel()
	server := pgtest.Private(t)
	v := newSiteOn(t, pgtest.Open(t, server.URL())).signedIn(auth.Admin)
	server.Stop()
	got := v.get("/users")
	assert.Equal(t, http.StatusServiceUnavailable, got.status)
	assert.NotEmpty(t, got.header.Get("Retry-After"))
	server.Start()
	assert.Equal(t, http.StatusOK, v.get("/users").status)
}
