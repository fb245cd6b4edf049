package api_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/twiliotest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func walkReadBack(admin client) {
	twilio, operator := twiliotest.Start(admin.t, 10), admin.as(auth.Operator)
	admin.app.Account("acme", apptest.Own)
	admin.app.Rate(event.Outbound, event.SMS, "", "0.01")
	twilio.Hold(twiliotest.Message{Sid: "SM" + strings.Repeat("a", 32), Status: "sent", From: apptest.Own, To: apptest.Outside, Segments: 2, Sent: time.Now()})
	readback := func(secret, url string) string {
		return fmt.Sprintf(`"readback": {"account_sid": %q, "api_key": %q, "api_secret": %q, "api_url": %q}`, twiliotest.Account, twiliotest.Key, secret, url)
	}
	for url, field := range map[string]string{"http://twilio.example": "api_url", "ftp://127.0.0.1": "api_url", twilio.URL + "?x": "api_url"} {
		admin.post("/sources", `{"name": "tw", "provider": "twilio", `+readback("s", url)+`}`).blames(field)
	}
	admin.post("/sources", `{"name": "tw", "provider": "twilio", `+readback("", twilio.URL)+`}`).blames("api_secret")
	admin.post("/sources", `{"name": "tw", "provider": "twilio", "readback": {"acount_sid": "AC1"}}`).blames("acount_sid")
	admin.post("/sources", `{"name": "tw", "provider": "telnyx", `+readback("s", twilio.URL)+`}`).blames("readback")

	admin.post("/sources", `{"name": "tw", "provider": "twilio", `+readback("mistyped", twilio.URL)+`}`).is(201).has("readback.api_key", twiliotest.Key)
	assert.Contains(admin.t, admin.await("/sources/tw", "readback.state", "failing").text("readback.problem"), "refused the API key")
	assert.NotContains(admin.t, admin.call("PATCH", "/sources/tw", "{"+readback(twiliotest.Secret, twilio.URL)+"}").is(200).body, twiliotest.Secret)
	operator.post("/sources/tw/readback", "").is(200)
	found := admin.await("/sources/tw", "readback.state", "idle").has("readback.waiting", 1, "readback.problem", nil).text("readback.reconciliation")
	admin.await("/reconciliations/"+found, "stage", "previewed").has("read_back", true, "agrees", false, "results.0.amount", "-0.02")
	assert.NotContains(admin.t, admin.get("/audit").body, twiliotest.Secret)

	admin.call("DELETE", "/sources/tw/readback", "").is(204)
	admin.get("/sources/tw").has("readback", nil)
	operator.post("/sources/tw/readback", "").is(409)
}
