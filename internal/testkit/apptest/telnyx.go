package apptest

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/address"
)

// GroupMMS is Telnyx's report, for one recipient, of a message from Own to a group.
func (s *Source) GroupMMS(id, status string, to address.Address, others ...address.Address) provider.Request {
	s.app.t.Helper()
	body := fmt.Sprintf(`{"data": {"id": %q, "event_type": "message.finalized", "payload": {"id": %q, "group_message_id": "g", "type": "MMS",
		"from": {"phone_number": %q}, "to": [{"phone_number": %q, "status": %q}], "cc": [`, provider.UUID(id+status+string(to)), id, Own, to, status)
	for i, other := range others {
		body += fmt.Sprintf(`%s{"phone_number": %q}`, ","[:min(i, 1)], other)
	}
	body += "]}}}"
	private, err := base64.StdEncoding.DecodeString(s.Key.Reveal())
	require.NoError(s.app.t, err)
	now := strconv.FormatInt(time.Now().Unix(), 10)
	return provider.Request{URL: s.Source.Endpoint(s.PublicURL), Body: []byte(body), Header: http.Header{
		"Telnyx-Timestamp": {now}, "Telnyx-Signature-Ed25519": {base64.StdEncoding.EncodeToString(ed25519.Sign(private, []byte(now+"|"+body)))},
	}}
}
