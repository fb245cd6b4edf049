package catalog_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Other people's vectors and samples are kept beside the repository, not in it.
const vectorsDir = "../../../../../shared/vectors"

func needVectors(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(vectorsDir); errors.Is(err, fs.ErrNotExist) {
		t.Skip("no provider vectors in ../shared/vectors")
	}
}

func load(t *testing.T, path string, into any) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, into))
}

func header(pairs ...string) http.Header {
	built := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		built.Set(pairs[i], pairs[i+1])
	}
	return built
}

type vector struct {
	Name, ID, Timestamp, Body, Signature, Header, Token, Authorization string

	URL       string      `json:"request_url"`
	Secret    secret.Text `json:"secret"`
	PublicKey secret.Text `json:"public_key"`
	AuthToken secret.Text `json:"auth_token"`
	AppSecret secret.Text `json:"app_secret"`
}

func TestVectorsVerify(t *testing.T) {
	t.Parallel()
	needVectors(t)
	for file, headers := range map[string]func(vector) http.Header{
		"standard-webhooks": func(v vector) http.Header {
			return header("webhook-id", v.ID, "webhook-timestamp", v.Timestamp, "webhook-signature", v.Signature)
		},
		"twilio": func(v vector) http.Header { return header("X-Twilio-Signature", v.Signature) },
		"telnyx": func(v vector) http.Header {
			return header("telnyx-timestamp", v.Timestamp, "telnyx-signature-ed25519", v.Signature)
		},
		"vonage":   func(v vector) http.Header { return header("Authorization", cmp.Or(v.Authorization, "Bearer "+v.Token)) },
		"whatsapp": func(v vector) http.Header { return header("X-Hub-Signature-256", v.Header) },
		"stripe":   func(v vector) http.Header { return header("Stripe-Signature", v.Header) },
	} {
		t.Run(file, func(t *testing.T) {
			p := find(t, provider.Name(strings.TrimSuffix(file, "-webhooks")))
			var vectors []vector
			load(t, filepath.Join(vectorsDir, file+".json"), &vectors)
			require.NotEmpty(t, vectors)
			for _, v := range vectors {
				key := cmp.Or(v.Secret, v.PublicKey, v.AuthToken, v.AppSecret)
				require.NoError(t, p.CheckSecret(key))
				request := provider.Request{URL: v.URL, Header: headers(v), Body: []byte(v.Body)}
				_, refusal := p.Verify(request, key)
				if v.Token != "" {
					require.NotNil(t, refusal, "a bare token vouches for no body")
					assert.Contains(t, refusal.Detail, "is genuine but has no payload_hash")
					continue
				}
				assert.Nil(t, refusal, v.Name)

				request.Body = append(request.Body, 'x')
				_, refusal = p.Verify(request, key)
				require.NotNil(t, refusal, v.Name)
				assert.Equal(t, event.NoSecretMatches, refusal.Reason)
			}
		})
	}
}

func TestSamplesGiveTheirFacts(t *testing.T) {
	t.Parallel()
	needVectors(t)
	const (
		topUp    = " payment.succeeded pi_sample1 account=acct-1 amount=50.00USD"
		telnyx   = " ac012cbf-5e09-46af-a69a-7c0e2d90993c amount=0.0051USD sms +12025550101>+12025550103 text=Sample text segments=1 charge=due"
		sid      = "SM00000000000000000000000000000002"
		uuid     = "aaaaaaaa-bbbb-4ccc-8ddd-0123456789ab"
		outbound = "+12025550101>+12025550102"
		vonage   = uuid + " amount=0.0333EUR sms +447700900001>+447700900000 segments=2 charge=due"
		whatsapp = "wamid.SAMPLEIN1:received message.received wamid.SAMPLEIN1 whatsapp +12025550102>+12025550101 text=Café 👍 charge=if_rated"
	)
	want := map[string][]string{
		"stripe-charge-refunded":           {"evt_sample6 dropped"},
		"stripe-checkout-async-succeeded":  {"evt_sample4" + topUp},
		"stripe-checkout-completed-paid":   {"evt_sample2" + topUp},
		"stripe-checkout-completed-unpaid": {"evt_sample3 dropped"},
		"stripe-payment-intent-succeeded":  {"evt_sample1" + topUp},
		"stripe-refund-created":            {"evt_sample5 payment.reversed re_sample2 amount=5.00USD topup=pi_sample1"},
		"telnyx-group-message-finalized": {"b40653f5-91cd-46b1-9542-0c092bd29795 message.delivered " +
			"403189d4-b1d6-4993-b263-6470e5224430:+12025550101 mms +12025550102>+12025550101 text=Sample text charge=due"},
		"telnyx-group-message-received": {"0d7c4fbe-d075-435f-b71b-694391743967 message.received " +
			"9d12c9d0-5172-429a-8fb9-cc9da297717f mms " + outbound + " text=Sample text charge=due"},
		"telnyx-message-finalized": {"4ee8c3a6-4995-4309-a3c6-38e3db9ea4be message.delivered" + telnyx},
		"telnyx-message-sent":      {"a1b2c3d4-5678-9012-abcd-ef1234567890 message.sent" + telnyx},
		"telnyx-message-received": {"b301ed3f-1490-491f-995f-6e64e69674d4 message.received " +
			"84cca175-9755-4859-b67f-4730d7f58aa3 amount=0.00USD sms " + outbound + " text=Sample text segments=1 charge=due"},
		"twilio-inbound": {"SM00000000000000000000000000000003:received message.received " +
			"SM00000000000000000000000000000003 sms +12025550102>+12025550101 text= Café + 50% & 👍  segments=1 charge=due"},
		"twilio-status-delivered":   {sid + ":delivered message.delivered " + sid + " sms " + outbound + " charge=due"},
		"twilio-status-sent":        {sid + ":sent message.sent " + sid + " sms " + outbound + " charge=due"},
		"twilio-status-undelivered": {sid + ":undelivered message.undelivered " + sid + " sms " + outbound + " error=30003 charge=due"},
		"vonage-inbound": {"bbbbbbbb-bbbb-4ccc-8ddd-0123456789ab:received message.received bbbbbbbb-bbbb-4ccc-8ddd-0123456789ab " +
			"amount=0.0057EUR sms +447700900001>+447700900000 text=Sample text segments=1 charge=due"},
		"vonage-status-delivered": {uuid + ":delivered message.delivered " + vonage},
		"vonage-status-submitted": {uuid + ":submitted message.sent " + vonage},
		"vonage-status-rejected":  {uuid + ":rejected message.failed " + uuid + " sms +447700900001>+447700900000 error=1000"},
		"whatsapp-inbound":        {whatsapp},
		"whatsapp-batch": {
			"wamid.SAMPLEA:sent message.sent wamid.SAMPLEA whatsapp " + outbound + " terms={false marketing}",
			"wamid.SAMPLEA:delivered message.delivered wamid.SAMPLEA whatsapp " + outbound + " charge=on_terms terms={false marketing}",
			"wamid.SAMPLEB:read message.read wamid.SAMPLEB whatsapp " + outbound + " charge=on_terms terms={false marketing}",
			"wamid.SAMPLEC:failed message.failed wamid.SAMPLEC whatsapp " + outbound + " error=130472",
			whatsapp,
		},
	}
	paths, err := filepath.Glob(filepath.Join(vectorsDir, "samples", "*.json"))
	require.NoError(t, err)
	require.Len(t, paths, len(want))
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		providerName, _, _ := strings.Cut(name, "-")
		var file struct{ Body json.RawMessage }
		load(t, path, &file)
		body := string(file.Body)
		if body[0] == '"' {
			require.NoError(t, json.Unmarshal(file.Body, &body))
		}
		assert.Equal(t, want[name], summarize(parse(t, provider.Name(providerName), "", body)), name)
	}
}
