package cli_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestLogsHaveRequestIDsAndNoSecretsOrText(t *testing.T) {
	t.Parallel()
	const text, urlToken = "Your code is 90210-X", "token-in-a-path"
	databaseURL := pgtest.URL(t)
	app := apptest.Start(t, apptest.On(databaseURL))
	app.Account(apptest.Acme)
	relay, key, email := app.Source("relay", standard.Name), app.Key(auth.Admin), app.User(auth.Support)
	gone := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(gone.Close)
	_, signing, err := destination.Create(t.Context(), app.DB, app.Box, apptest.Actor,
		destination.Draft{URL: gone.URL + "/" + urlToken, Types: []string{"message.status"}, AllowPrivate: true})
	require.NoError(t, err)
	app.Stop()
	network := pgtest.Proxy(t, databaseURL)
	server := apptest.Serve(t, apptest.Env(network.URL()), "--log-level=debug")
	relay = relay.Via(server.URL)

	signed := func(id string) provider.Request {
		sample := apptest.Message(id, id, event.Sent)
		sample.Text = text
		return relay.Signed(sample)
	}
	post := func(request provider.Request) sender.Reply {
		reply, err := sender.Post(t.Context(), request)
		require.NoError(t, err)
		return reply
	}
	var requestIDs []string
	ask := func(method, path, body string) {
		request, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+key)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := http.DefaultTransport.RoundTrip(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		requestIDs = append(requestIDs, response.Header.Get("X-Request-Id"))
	}

	good := signed("e1")
	require.Equal(t, event.Accepted, post(good).Outcome)
	require.Equal(t, event.RejectedSignature, post(sender.Tamper(good)).Outcome)
	ask(http.MethodGet, "/search?q="+url.QueryEscape(string(apptest.Outside)), "")
	ask(http.MethodGet, "/api/v1/inbox?text=90210-X", "")
	ask(http.MethodPost, "/login", url.Values{"email": {email}, "password": {apptest.Password}}.Encode())
	app.AwaitCount(1, "notifications WHERE tries > 0")

	// PostgreSQL quotes the failing row when it refuses one.
	app.Exec(`ALTER TABLE messages ADD CHECK (false) NOT VALID`)
	require.Equal(t, event.ProcessingError, post(signed("e2")).Reason)
	app.Exec(`ALTER TABLE events ADD CHECK (false) NOT VALID`)
	require.Equal(t, http.StatusServiceUnavailable, post(signed("e3")).Status)
	network.Close()
	require.Equal(t, http.StatusServiceUnavailable, post(signed("e4")).Status)
	server.Stop()

	output := server.Output()
	require.Contains(t, output, "violates check constraint")
	for _, private := range []string{
		"90210-X", string(apptest.Outside)[1:], key, apptest.Password, url.QueryEscape(apptest.Password), apptest.SecretKey.Reveal(), urlToken,
		strings.TrimPrefix(relay.Verifying, "whsec_"), signing.Reveal(), good.Header.Get("Webhook-Signature"),
	} {
		require.NotContains(t, output, private)
	}
	var logged []string
	for line := range strings.Lines(output) {
		var record struct {
			Msg       string
			RequestID string `json:"request_id"`
		}
		if json.Unmarshal([]byte(line), &record) == nil && record.Msg == "request" {
			require.NotEmpty(t, record.RequestID)
			logged = append(logged, record.RequestID)
		}
	}
	require.Len(t, logged, 8)
	require.Subset(t, logged, requestIDs)
}
