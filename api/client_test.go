package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// client calls a real server with one key. Every reply that it gets is held to openapi.yaml.
type client struct {
	t   *testing.T
	app *apptest.App
	key string
	// succeeded, if set, collects the IDs of the operations that answered 2xx.
	succeeded *sync.Map
}

// start runs a server and returns an admin's client.
func start(t *testing.T, changes ...func(*apptest.Config)) client {
	app := apptest.Start(t, changes...)
	return client{t: t, app: app, key: app.Key(auth.Admin)}
}

func (c client) as(role auth.Role, owner ...ident.Account) client {
	c.key = c.app.Key(role, owner...)
	return c
}

type reply struct {
	t      *testing.T
	asked  string
	status int
	header http.Header
	body   string
}

var noRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// send takes a path from the server's root, and headers in pairs. It sets no Content-Type.
func (c client) send(method, path, body string, headers ...string) reply {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.app.URL+path, strings.NewReader(body))
	require.NoError(c.t, err)
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := noRedirects.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	raw, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	got := reply{c.t, fmt.Sprintf("%s %.150s %.150s", method, path, body), response.StatusCode, response.Header, string(raw)}
	if described := operationOf(c.t, method, request.URL.EscapedPath()); described != nil {
		requireAsDescribed(c.t, described, request, got)
		if c.succeeded != nil && got.status < 300 {
			c.succeeded.Store(described.Operation.OperationID, true)
		}
	}
	return got
}

func (c client) call(method, path, body string, headers ...string) reply {
	c.t.Helper()
	return c.send(method, "/api/v1"+path, body, headers...)
}

// get must succeed.
func (c client) get(path string) reply {
	c.t.Helper()
	return c.call(http.MethodGet, path, "").is(200)
}

func (c client) post(path, body string, headers ...string) reply {
	c.t.Helper()
	return c.call(http.MethodPost, path, body, headers...)
}

// await reads a path until the field has the value.
func (c client) await(path, field, want string) reply {
	c.t.Helper()
	var last reply
	apptest.Eventually(c.t, path+" has "+field+" "+want, func() bool {
		last = c.get(path)
		return last.text(field) == want
	})
	return last
}

func (r reply) is(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%s: %.500s", r.asked, r.body)
	return r
}

// text is the value at a gjson path, which must exist.
func (r reply) text(path string) string {
	r.t.Helper()
	value := gjson.Get(r.body, path)
	require.True(r.t, value.Exists(), "%s: no %s in %s", r.asked, path, r.body)
	return value.String()
}

// has compares pairs of a gjson path and a value, by their JSON: "2.50" is not 2.5, nor "" nil.
func (r reply) has(pairs ...any) reply {
	r.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		want, err := json.Marshal(pair[1])
		require.NoError(r.t, err)
		assert.Equal(r.t, string(want), gjson.Get(r.body, pair[0].(string)).Raw, "%s: %s in %s", r.asked, pair[0], r.body)
	}
	return r
}

// blames requires a 422 that names the field.
func (r reply) blames(field string) {
	r.t.Helper()
	r.is(422).has("field", field)
}

const (
	why = `{"reason": "ticket 4711"}`
	key = "Idempotency-Key"
)
