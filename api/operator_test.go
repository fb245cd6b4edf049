package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func walkSources(c client) {
	t := c.t
	made := c.post("/sources", `{"name": "main", "provider": "standard"}`).is(201).
		has("url", c.app.URL+"/webhooks/main", "window_seconds", 300, "pricing", "event", "namespace", "main")
	assert.NotContains(t, c.get("/sources/main").body, made.text("secret"))
	c.post("/sources", `{"name": "main", "provider": "standard"}`).is(409)
	given := c.post("/sources", `{"name": "wa", "provider": "whatsapp", "secret": "0123456789abcdef0123456789abcdef", "pricing": "rates", "namespace": "shared"}`).is(201)
	assert.NotContains(t, given.body, "0123456789abcdef")
	assert.Equal(t, "42", c.send("GET", "/webhooks/wa?hub.mode=subscribe&hub.challenge=42&hub.verify_token="+given.text("handshake_token"), "").is(200).body)
	first := c.get("/sources?limit=1").has("data.#.name", []string{"wa"})
	c.get("/sources?limit=1&cursor="+first.text("next")).has("data.#.name", []string{"main"}, "next", nil)
	c.call("PATCH", "/sources/main", `{"window_seconds": 60}`).is(200).has("window_seconds", 60, "pricing", "event")

	c.app.Account("acme")
	stored, err := source.Get(t.Context(), c.app.DB, "main")
	require.NoError(t, err)
	statusUnder := func(signing string) int {
		signed, err := sender.Sender{Source: stored, PublicURL: c.app.URL, Key: secret.Text(signing)}.Sign(apptest.Message("e-1", "m-1", event.Sent))
		require.NoError(t, err)
		return c.app.Post(signed).Status
	}
	second := stored.Format().NewKey().Verifying.Reveal()
	added := c.post("/sources/main/secrets", `{"secret": "`+second+`"}`).is(201)
	assert.NotContains(t, added.body+c.get("/sources/main/secrets").has("data.#", 2).body, second)
	assert.Equal(t, []int{200, 200}, []int{statusUnder(made.text("secret")), statusUnder(second)})
	c.call("DELETE", "/sources/main/secrets/"+added.text("id"), "").is(204)
	third := c.post("/sources/main/secrets", `{"overlap_seconds": 0}`).is(201).text("secret")
	assert.Equal(t, []int{401, 401, 200}, []int{statusUnder(made.text("secret")), statusUnder(second), statusUnder(third)})
}

func walkCustomSources(c client) {
	const mapping = `{"auth": {"kind": "basic"}, "fields": {"message_id": "%s", "status": "state"}}`
	c.post("/sources", `{"name": "agg", "provider": "custom"}`).blames("mapping")
	c.post("/sources", `{"name": "agg", "provider": "custom", "preset": "acme"}`).blames("preset")
	c.post("/sources", `{"name": "agg", "provider": "twilio", "preset": "sinch"}`).blames("preset")
	c.post("/sources", `{"name": "agg", "provider": "custom", "mapping": `+fmt.Sprintf(mapping, "a..b")+`}`).blames("mapping.fields.message_id")
	c.post("/sources", `{"name": "agg", "provider": "custom", "preset": "bandwidth", "secret": "no-colon"}`).blames("secret")
	made := c.post("/sources", `{"name": "agg", "provider": "custom", "preset": "sinch"}`).is(201).
		has("pricing", "rates", "window_seconds", 172800, "namespace", "agg", "mapping.title", "Sinch")
	assert.NotEmpty(c.t, made.text("secret"))
	for range 2 {
		c.call("PATCH", "/sources/agg", `{"mapping": `+fmt.Sprintf(mapping, "id")+`}`).is(200).has("window_seconds", 0, "mapping.fields.message_id", "id")
	}
	c.call("PATCH", "/sources/agg", `{"preset": "kannel", "pricing": "free"}`).blames("pricing")
	c.as(auth.Support).get("/sources/agg/mappings").has("data.#.revision", []int{2, 1}, "data.#.mapping.auth.kind", []string{"basic", "hmac"})
	c.get("/deliveries?source=agg&outcome=turned_away").has("data.#", 0)
}

func walkHeld(admin client) {
	c := admin.as(auth.Operator)
	from := c.app.Source("main", "standard")
	kept := "/events/" + from.Deliver(apptest.Message("e-1", "m-1", event.Sent)).Event.String()
	lost := "/events/" + from.Deliver(apptest.Message("e-2", "m-2", event.Sent)).Event.String()
	c.get(kept).has("state", "held", "entry", nil, "message", nil, "hold.reason", "unknown_account")
	c.get("/held?reason=unknown_account").has("data.#.provider_event_id", []string{"e-2", "e-1"})
	c.get("/held/causes").has("data.#.count", []int{2})
	c.post(lost+"/dismiss", why).is(200).has("state", "dismissed", "dismissal", "ticket 4711")
	c.post(lost+"/dismiss", why).is(409)
	c.post(kept+"/assign", `{"account": "other"}`).blames("account")
	c.app.Account("other")
	c.post(kept+"/assign", `{"account": "other"}`).is(200)
	c.await(kept, "state", "applied").has("entry.account", "other")

	c.app.Account("acme")
	c.post("/sources/main/pause", why).is(200).has("paused", true, "pause_reason", "ticket 4711")
	c.post("/sources/main/pause", why).is(409)
	waiting := "/events/" + from.Deliver(apptest.Message("e-3", "m-3", event.Sent)).Event.String()
	c.get(waiting).has("hold.reason", "source_paused")
	c.post("/sources/main/resume", why).is(200).has("paused", false)
	c.await(waiting, "state", "applied")
	c.get("/stats").has("provider.held", 3, "worker.accepted", 2)
}

func walkBulkReplay(admin client) {
	c := admin.as(auth.Operator)
	c.app.Account("acme")
	from := c.app.Source("main", "standard")
	from.Deliver(apptest.Message("e-1", "m-1", event.Sent))
	from.Deliver(apptest.Message("e-2", "m-2", event.Sent))

	path := "/replays/" + c.post("/replays?source=main&outcome=accepted", "").is(201).text("id")
	c.await(path, "state", "ready").has("selected", 2, "preview.already_applied", 2, "preview.debits.amounts", struct{}{})
	c.post(path+"/start", why).is(200)
	c.post(path+"/start", why).is(409)
	c.await(path, "state", "finished").has("done", 2, "report.already_applied", 2)

	path = "/replays/" + c.post("/replays", "{}").is(201).text("id")
	c.post(path+"/cancel", "").is(200)
	c.await("/replays", "data.0.state", "cancelled").has("data.#", 2)
}

func walkDestinations(c client) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	c.app.Account("acme")
	made := c.post("/destinations", `{"url": "`+receiver.URL+`", "account": "acme", "types": ["ledger.posted"]}`).is(201).has("account", "acme")
	path := "/destinations/" + made.text("id")
	assert.NotContains(c.t, c.get("/destinations").has("data.#", 1).body+c.get(path).body, made.text("secret"))

	caused := "/events/" + c.app.Source("main", "standard").Deliver(apptest.Message("e-1", "m-1", event.Sent)).Event.String() + "/notifications"
	id := c.as(auth.Support).await(caused, "data.0.state", "sent").has("data.#.type", []string{"ledger.posted"}).text("data.0.id")
	c.as(auth.Operator).post("/notifications/"+id+"/resend", "").is(200).has("id", id)
	c.await(caused, "data.0.attempts.#", "2")
	c.post(path+"/test", "").is(200).has("type", "destination.test")
	c.await(path+"/notifications?state=sent", "data.#", "2")
	c.post(path+"/resend", "").is(409)
	c.app.Exec(`UPDATE notifications SET state = 'failed' WHERE id = stored_id($1)`, id)
	c.post(path+"/resend", "").is(200).has("count", 1)
	assert.NotEqual(c.t, made.text("secret"), c.post(path+"/rotate", `{"drop_old": true}`).is(200).text("secret"))
	c.post(path+"/disable", why).is(200).has("health", "disabled")
	c.post(path+"/enable", why).is(200).has("disabled", false)
	c.post("/destinations", `{"url": "`+receiver.URL+`/staff"}`).is(201).has("account", nil)
}

func walkServer(c client) {
	c.send("GET", "/healthz", "").is(200)
	c.send("GET", "/readyz", "").is(200)
	c.send("HEAD", "/healthz", "").is(200)
	c.send("HEAD", "/readyz", "").is(200)
	c.get("/openapi.yaml")
	assert.Contains(c.t, c.as(auth.Support).send("GET", "/metrics", "").is(200).body, "go_goroutines")
	assert.Equal(c.t, "no-store", c.get("/ledger").header.Get("Cache-Control"))
	c.call("GET", "/nothing", "").is(404).has("status", 404)
	assert.Equal(c.t, "GET, POST", c.call("PUT", "/accounts", "").is(405).has("status", 405).header.Get("Allow"))
	c.send("GET", "/api/v1/ledger", "", "Authorization", "bearer  "+c.key).is(200)
	for _, wrong := range []string{"Bearer", "Bearer " + c.key + "x", "Basic " + c.key, c.key, "Bearer \xff"} {
		assert.Contains(c.t, c.send("GET", "/api/v1/ledger", "", "Authorization", wrong).is(401).header.Get("WWW-Authenticate"), "Bearer")
	}
	c.app.Exec(`UPDATE api_keys SET disabled = true`)
	c.call("GET", "/ledger", "").is(401)
}

func TestMetricsOutlastTheDatabase(t *testing.T) {
	t.Parallel()
	database := pgtest.Private(t)
	scraper := start(t, apptest.On(database.URL()))
	stranger := scraper.as(auth.Support)
	scraper.send("GET", "/metrics", "").is(200)

	database.Stop()
	defer database.Start()
	scraper.send("GET", "/metrics", "").is(200)
	stranger.send("GET", "/metrics", "").is(503)
	assert.NotEmpty(t, scraper.call("GET", "/ledger", "").is(503).header.Get("Retry-After"))
}
