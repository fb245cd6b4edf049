package intake_test

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Other people's payloads are kept beside the repository, not in it.
const samplesDir = "../../../shared/vectors/samples"

// signAs signs a body as its provider documents, with none of the product's code.
func signAs(t *testing.T, from *apptest.Source, body string) provider.Request {
	key, now := from.Key.Reveal(), strconv.FormatInt(time.Now().Unix(), 10)
	mac := func(algorithm func() hash.Hash, content string) []byte {
		signer := hmac.New(algorithm, []byte(key))
		signer.Write([]byte(content))
		return signer.Sum(nil)
	}
	request := provider.Request{URL: from.Source.Endpoint(from.PublicURL), Header: http.Header{}, Body: []byte(body)}
	switch from.Source.Provider {
	case "twilio":
		form, err := url.ParseQuery(body)
		require.NoError(t, err)
		content := request.URL
		for _, name := range slices.Sorted(maps.Keys(form)) {
			content += name + form.Get(name)
		}
		request.Header.Set("X-Twilio-Signature", base64.StdEncoding.EncodeToString(mac(sha1.New, content)))
	case "telnyx":
		private, err := base64.StdEncoding.DecodeString(key)
		require.NoError(t, err)
		request.Header.Set("Telnyx-Timestamp", now)
		request.Header.Set("Telnyx-Signature-Ed25519", base64.StdEncoding.EncodeToString(ed25519.Sign(private, []byte(now+"|"+body))))
	case "vonage":
		claims := jwt.MapClaims{"iat": time.Now().Unix(), "payload_hash": fmt.Sprintf("%x", sha256.Sum256(request.Body))}
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(key))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
	case "whatsapp":
		request.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac(sha256.New, body)))
	case "stripe":
		request.Header.Set("Stripe-Signature", "t="+now+",v1="+hex.EncodeToString(mac(sha256.New, now+"."+body)))
	}
	return request
}

func sampleBody(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	var sample struct{ Body json.RawMessage }
	require.NoError(t, json.Unmarshal(content, &sample))
	var form string
	if json.Unmarshal(sample.Body, &form) == nil {
		return form
	}
	return string(sample.Body)
}

func startForSamples(t *testing.T, name provider.Name) rig {
	r := rig{App: apptest.Start(t), t: t}
	r.hooks = r.Source("carrier", name, func(draft *source.Draft) { draft.Livemode = new(false) })
	r.Account("acct-1", "+12025550101", "+12025550102", "+447700900000", "+447700900001")
	r.Rate(event.Outbound, event.SMS, "", "0.01")
	r.Rate(event.Outbound, event.MMS, "", "0.02")
	r.Rate(event.Outbound, event.WhatsApp, "", "0.03")
	r.Rate(event.Inbound, event.SMS, "", "0.001")
	r.Rate(event.Inbound, event.MMS, "", "0.002")
	return r
}

func TestEverySampleGivesTheRightBooks(t *testing.T) {
	t.Parallel()
	all, err := filepath.Glob(filepath.Join(samplesDir, "*.json"))
	require.NoError(t, err)
	if len(all) == 0 {
		t.Skip("no provider samples in ../shared/vectors/samples")
	}
	for name, want := range map[provider.Name][]string{
		"twilio": {"outbound sms delivered -0.01", "inbound sms received -0.001"},
		"telnyx": {
			"outbound sms delivered -0.01 costing 0.0051 USD", "inbound sms received -0.001 costing 0.00 USD",
			"outbound mms delivered -0.02", "inbound mms received -0.002",
		},
		"vonage":   {"outbound sms delivered -0.02 costing 0.0333 EUR", "inbound sms received -0.001 costing 0.0057 EUR"},
		"whatsapp": {"outbound whatsapp delivered -0.03", "outbound whatsapp read -0.03", "outbound whatsapp failed", "inbound whatsapp received"},
		"stripe":   {"topup 50.00", "reversal -5.00"},
	} {
		forwards := slices.DeleteFunc(slices.Clone(all), func(path string) bool { return !strings.HasPrefix(filepath.Base(path), string(name)) })
		backwards := slices.Clone(forwards)
		slices.Reverse(backwards)
		for direction, paths := range map[string][]string{"forwards": forwards, "backwards": backwards} {
			t.Run(string(name)+" "+direction, func(t *testing.T) {
				t.Parallel()
				r := startForSamples(t, name)
				for _, path := range slices.Concat(paths, paths) {
					require.Less(t, r.Post(signAs(t, r.hooks, sampleBody(t, path))).Status, 300, path)
				}
				r.AwaitCount(0, "holds")
				got, err := postgres.Select[string](t.Context(), r.DB, `
					SELECT concat_ws(' ', direction, channel, status, nullif(kind, 'debit'), amount, 'costing ' || cost || ' ' || cost_currency)
					FROM messages FULL JOIN entries ON entries.message = messages.id`)
				require.NoError(t, err)
				require.ElementsMatch(t, want, got)
				require.Zero(t, r.Count("deliveries WHERE outcome = 'conflict'"))
				r.RequireBalanced()
			})
		}
	}
}

func TestWhatsAppDebitsOnlyOnceItsTermsAreKnown(t *testing.T) {
	t.Parallel()
	r := startForSamples(t, "whatsapp")
	update := func(id, status, pricing string) {
		reply := r.Post(signAs(t, r.hooks, `{"object": "whatsapp_business_account", "entry": [{"changes": [{"field": "messages", "value": {
			"metadata": {"display_phone_number": "12025550101"},
			"statuses": [{"id": "`+id+`", "status": "`+status+`", "recipient_id": "12025550150", "pricing": `+pricing+`}]}}]}]}`))
		require.Equal(t, event.Accepted, reply.Outcome, reply.Detail)
	}
	const billable = `{"billable": true, "type": "regular", "category": "marketing"}`
	update("late-terms", "read", "null")
	update("early-terms", "sent", billable)
	update("free", "delivered", `{"billable": false, "type": "free_customer_service", "category": "service"}`)
	require.Zero(t, r.Count(debits))

	update("late-terms", "sent", billable)
	update("early-terms", "read", "null")
	require.Equal(t, "-0.06", r.Balance("acct-1"))
	r.RequireBalanced()
}

func TestAStripePaymentThatNamesNoAccountUsesUpNoPaymentKey(t *testing.T) {
	t.Parallel()
	r := startForSamples(t, "stripe")
	r.stopSweeps()
	post := func(id, kind, object string) string {
		return verdict(r.Post(signAs(t, r.hooks, `{"id": "`+id+`", "livemode": false, "type": "`+kind+`", "data": {"object": {"currency": "usd", `+object+`}}}`)))
	}
	intent := func(id string) string {
		return post("evt_"+id, "payment_intent.succeeded", `"id": "`+id+`", "amount_received": 1000, "status": "succeeded", "customer": "cus_1"`)
	}
	require.Equal(t, "held unknown_account", intent("pi_1"))
	require.Equal(t, "accepted", post("evt_checkout", "checkout.session.completed",
		`"id": "cs_1", "mode": "payment", "payment_status": "paid", "payment_intent": "pi_1", "amount_total": 1000, "client_reference_id": "acct-1"`))
	r.AwaitCount(0, "holds")
	require.Equal(t, "10.00", r.Balance("acct-1"))

	require.Equal(t, "held unknown_account", intent("pi_2"))
	_, err := account.AddPayer(t.Context(), r.DB, apptest.Actor, "cus_1", "acct-1")
	require.NoError(t, err)
	r.AwaitCount(0, "holds")
	require.Equal(t, "20.00", r.Balance("acct-1"))
}
