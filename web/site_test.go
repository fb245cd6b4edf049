package web

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/secret"
)

const testPassword = "correct horse"

func TestMain(m *testing.M) {
	gin.SetMode(gin.TestMode)
	pgtest.Main(m)
}

// site is the console on a database of its own.
type site struct {
	*Console
	t *testing.T
}

// newSite serves the console, and any extra routes that a test needs.
func newSite(t *testing.T, extra ...Route) *site { return newSiteOn(t, pgtest.DB(t), extra...) }

func newSiteOn(t *testing.T, db *sqlx.DB, extra ...Route) *site {
	box, err := secret.NewBox(secret.Random())
	require.NoError(t, err)
	engine := gin.New()
	server := httptest.NewUnstartedServer(engine)
	console := &Console{
		DB: db, Box: box, PublicURL: "http://" + server.Listener.Addr().String(),
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	console.Intake = intake.New(intake.Config{DB: db, General: db, Box: box, Log: console.Log})
	console.Mount(engine)
	for _, route := range extra {
		engine.Handle(route.Method, route.Path, console.serve(route, route.formPageIn(extra)))
	}
	server.Start()
	t.Cleanup(server.Close)
	return &site{Console: console, t: t}
}

// user makes ROLE@example.com.
func (s *site) user(role auth.Role) auth.User {
	user, err := auth.CreateUser(s.t.Context(), s.DB, audit.CommandLine, string(role)+"@example.com", testPassword, auth.Roles{role})
	require.NoError(s.t, err)
	return user
}

// browser is a window signed in as a new user with the role.
func (s *site) browser(role auth.Role) *browsertest.Browser {
	b := browsertest.New(s.t, s.PublicURL)
	b.SignIn(s.user(role).Email, testPassword)
	return b
}

// visitor is a plain HTTP client that keeps cookies and follows no redirect.
type visitor struct {
	site   *site
	client *http.Client
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (s *site) stranger() visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	return visitor{s, &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// signedIn is a visitor signed in as a new user with the role.
func (s *site) signedIn(role auth.Role) visitor {
	v := s.stranger()
	require.Equal(s.t, http.StatusSeeOther, v.post("/login", "email", s.user(role).Email, "password", testPassword).status)
	return v
}

func (v visitor) get(path string) answer { return v.send(http.MethodGet, path, "", nil) }

// post sends names and values as a form.
func (v visitor) post(path string, pairs ...string) answer {
	form := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return v.send(http.MethodPost, path, form.Encode(), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
}

func (v visitor) send(method, path, body string, header http.Header) answer {
	t := v.site.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, v.site.PublicURL+path, strings.NewReader(body))
	require.NoError(t, err)
	if header != nil {
		request.Header = header
	}
	response, err := v.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return answer{response.StatusCode, response.Header, string(page)}
}
