package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func mappingDesk(t *testing.T) (*apptest.App, *browsertest.Browser) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "1", "0.01")
	app.Rate(event.Inbound, event.SMS, "", "0.001")
	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(auth.Admin), apptest.Password)
	return app, b
}

// Pigeon Post is invented. Its manual's example has a job's ID that its real reports lack.
func pigeonReports(job, result string, people ...int) string {
	var listed []string
	for _, n := range people {
		listed = append(listed, fmt.Sprintf(`{%s"uid": "p-%d", "result": %q, "src": %q, "dst": "+1202555010%[2]d", "sms": {"parts": 2}, "note": "<b>hi</b>"}`, job, n, result, apptest.Own))
	}
	return `{"reports": [` + strings.Join(listed, ", ") + `]}`
}

func TestBrowserAnInventedProviderIsConnectedWronglyMendedAndRecovered(t *testing.T) {
	app, b := mappingDesk(t)
	b.Visit("/sources")
	b.Click("Add source")
	b.Click("Any other")
	b.See("mapping.fields.message_id: is required")
	b.Audit("mapping-new")

	b.Fill("Body", pigeonReports(`"job": "j-1", `, "LANDED", 1, 2))
	b.See("reports.0.uid = p-1")
	b.Fill("Where the events are", "reports")
	b.See("Not stated job = j-1")
	for field, choice := range map[string]string{
		"Message ID": "job = j-1", "Status": "result = LANDED", "Sender": "src = +12025550100", "Recipient": "dst = +12025550101", "Segments": "sms.parts = 2",
		"Text": "note = <b>hi</b>",
	} {
		b.Fill(field, choice)
	}
	b.See(`The status "LANDED" is not among`)
	b.Fill("means.delivered", "LANDED")
	b.See("The message ID is not unique. Events 1 and 2 both have “j-1”")
	b.Audit("mapping-not-unique")
	b.Fill("Joined with", "dst = +12025550101")
	b.See("2 events: 2 accepted", "Event key j-1:+12025550102:LANDED", "Account acme", "Debit USD 0.02", "Text <b>hi</b>")
	b.NotSee("is not unique")
	b.Audit("mapping-previewed")
	assert.Empty(t, app.TablesWith("LANDED"), "nothing is stored until it is saved")

	b.Fill("The source’s name", "pigeon post")
	b.ClickIn("The source’s name", "Add source")
	b.See("must be 1 to 64 letters", "2 events: 2 accepted")
	b.Fill("The source’s name", "pigeon")
	b.ClickIn("The source’s name", "Add source")
	b.See("sends the secret in the URL, in place of SECRET", "identifies the sender, but does not protect the body")
	b.Audit("source-custom")
	token := b.Text("#secret pre")
	post := func(body string) int {
		return app.Post(provider.Request{URL: strings.Replace(b.Text("#endpoint pre"), "SECRET", token, 1), Header: http.Header{}, Body: []byte(body)}).Status
	}
	known := pigeonReports(`"job": "j-1", `, "LANDED", 1)
	require.Equal(t, []int{200, 200, 200, 200, 400}, []int{
		post(known), post(pigeonReports(`"job": "j-2", `, "FLYING", 2)),
		post(pigeonReports("", "LANDED", 1, 2, 3)), post(pigeonReports("", "LANDED", 3, 4)), post(pigeonReports("", "LANDED", 4)),
	})
	require.Equal(t, "-0.02", app.Balance(apptest.Acme))

	newest, err := postgres.Get[string](t.Context(), app.DB, "SELECT shown_id('dlv', max(id)) FROM deliveries")
	require.NoError(t, err)
	b.Visit("/deliveries/" + newest)
	b.See("reports[0].job (message_id): is required", "correct the source’s mapping", "?key=hidden.")
	b.Audit("delivery-unfit")
	b.Click("Try it in the mapping")
	b.See("1 event: 1 rejected malformed")
	b.Fill("Joined with", "Nothing")
	b.Fill("Message ID", "uid = p-4")
	b.Fill("means.sent", "FLYING")
	b.See("1 event: 1 accepted", "Event key p-4:LANDED")
	b.Click("Save mapping")
	b.See("The mapping is saved.", "7 refused, dropped or in conflict under an earlier mapping.")
	b.Audit("mapping-fixed")
	b.Click("Preview their replay")
	b.See("3 will debit USD 0.06")
	b.Click("Start replay")
	b.Fill("Reason", "The mapping is fixed")
	b.Click("Start replay")
	b.See("3 debited USD 0.06")

	b.Visit("/sources/pigeon")
	b.NotSee("under an earlier mapping")
	require.Equal(t, http.StatusOK, post(known))
	assert.Equal(t, "-0.08", app.Balance(apptest.Acme))
	assert.Equal(t, 4, app.Count("messages WHERE status = 'delivered'"))
	assert.Empty(t, app.TablesWith(token))
	app.RequireVerified()
}

func TestBrowserTheMappingPageNeedsNoScriptAndChangesOnlyWhatWasChanged(t *testing.T) {
	app, b := mappingDesk(t)
	b.Visit("/sources?add=kannel")
	b.Audit("source-add-preset")
	b.WithoutScripts()
	for _, preset := range custom.Presets {
		b.Visit("/sources?add=" + string(preset))
		b.Fill("Name", string(preset))
		b.Click("Add source")
		for _, button := range []string{"Edit mapping", "Add a shape", "Edit as JSON", "Edit as a form", fmt.Sprint("Remove shape ", strings.Count(string(preset.Provider().Document()), `"when"`)+1), "Save mapping"} {
			b.Click(button)
		}
		b.See("The mapping is saved.")
	}
	assert.Equal(t, len(custom.Presets), app.Count("mapping_revisions"))

	odd := app.Mapped("odd", `{"auth": {"kind": "hmac", "header": "S", "signed": "{url}\n{body}\n"}, "reply": "OK\n",
		"fields": {"message_id": ["id", "ref"], "status": "s", "to": "to"}, "statuses": {"Failed, for good": "failed"}}`)
	b.Visit("/sources/odd/mapping")
	b.Fill("Body", `{"to": "x"}`)
	b.Click("Preview")
	b.Fill("Joined with", "to = x")
	b.Fill("means.failed", b.Value("means.failed")+", Gone")
	b.Click("Save mapping")
	edited := strings.NewReplacer(`["id","ref"]`, `["{id}:{to}","{ref}:{to}"]`, `"failed"}`, `"failed","Gone":"failed"}`).Replace(string(odd.Source.Mapping))
	assert.Equal(t, 1, app.Count("sources WHERE mapping = $1", edited))

	b.Visit("/sources/kannel/mapping")
	b.Fill("Body", "https://hooks.example.com/webhooks/kannel?key=pasted-token&status=received&id=1&from=%2B12025550101&to=%2B12025550100&text=Hi")
	b.Enter("URL, if it has parameters")
	b.See("1 event: 1 accepted", "Debit USD 0.001")
	assert.NotContains(t, b.Value("Body")+b.Value("sample_url"), "pasted-token")
	b.Click("Edit as JSON")
	b.Fill("json", `{"auth": {"kind": "basic"}, "fields": {"message_id": "id", "sender": "from"}}`)
	b.Click("Save mapping")
	b.See(`"sender" is not one of message_id`)
	assert.Contains(t, b.Value("json"), `"sender": "from"`)
	assert.Equal(t, 1, app.Count("mapping_revisions WHERE source = 'kannel'"))
}

func TestBrowserWhatAMappingMissedInRequestsThatPassedIsOfferedForReplay(t *testing.T) {
	app, b := mappingDesk(t)
	const mapping = `{"auth": {"kind": "token", "query": "key"}, %s "fields": {"message_id": "%[2]suid", "status": "%[2]sresult", "from": "%[2]ssrc", "to": "%[2]sdst"}}`
	pigeon := app.Mapped("pigeon", custom.Document(fmt.Sprintf(mapping, "", "reports.0.")))
	app.Post(pigeon.Raw("", pigeonReports("", "sent", 1, 2, 3)))
	require.NoError(t, pigeon.Remap(custom.Document(fmt.Sprintf(mapping, `"events": "reports",`, ""))))
	b.Visit("/sources/pigeon")
	b.See("2 events were missed or misread")
	b.Click("Preview their replay")
	b.Click("Start replay")
	b.Fill("Reason", "The whole list is read now")
	b.Click("Start replay")
	b.See("1 already applied, 2 debited USD 0.02")
	b.Visit("/sources/pigeon")
	b.NotSee("were missed")

	require.NoError(t, pigeon.Remap(custom.Document(fmt.Sprintf(mapping, `"events": "reports", "constants": {"segments": 2},`, ""))))
	b.Visit("/sources/pigeon")
	b.See("3 events were missed or misread")
	first, err := postgres.Get[string](t.Context(), app.DB, "SELECT shown_id('evt', min(id)) FROM events")
	require.NoError(t, err)
	b.Visit("/events/" + first)
	b.See("An earlier mapping misread this event")
	b.Audit("event-superseded")
	b.Click("Force replay")
	b.See("debits what is still owed")
	b.Fill("Reason", "It had two parts")
	b.Click("Force replay")
	b.Visit("/sources/pigeon")
	b.NotSee("were missed")
	assert.Equal(t, "-0.06", app.Balance(apptest.Acme))
}
