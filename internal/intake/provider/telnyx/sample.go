package telnyx

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"strconv"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// ErrPublicKey means that Sign was not given a private key. Only Telnyx has an account's own.
var ErrPublicKey = errors.New("a Telnyx public key cannot sign; that takes a 64-byte ed25519 private key in base64")

var sampleForms = map[event.Status]struct{ kind, status string }{
	"":                {"call.initiated", ""},
	event.Queued:      {typeSent, "queued"},
	event.Sent:        {typeSent, "sent"},
	event.Failed:      {typeFinalized, "sending_failed"},
	event.Undelivered: {typeFinalized, "delivery_failed"},
	event.Delivered:   {typeFinalized, "delivered"},
	event.Read:        {typeRead, "read"},
	event.Received:    {typeReceived, "webhook_delivered"},
}

// Sign has no way to carry the sample's account.
func (Provider) Sign(sample provider.Sample, endpoint string, key secret.Text) (provider.Request, error) {
	form, ok := sampleForms[sample.Status()]
	if !ok || sample.PaymentKind() != "" {
		return provider.Request{}, provider.ErrCannotSend
	}
	private := decode(key.Reveal(), ed25519.PrivateKeySize)
	if private == nil {
		return provider.Request{}, ErrPublicKey
	}
	message := provider.Object{
		"record_type": "message",
		"id":          provider.UUID(sample.SubjectID),
		"type":        "SMS",
		"direction":   sample.Status().Direction(),
		"from":        provider.Object{"phone_number": string(sample.From)},
		"to":          []provider.Object{{"phone_number": string(sample.To), "status": form.status}},
		"text":        sample.Text,
		"cost":        nil,
		"webhook_url": provider.WithReservation(endpoint, sample.Reservation),
	}
	if sample.Segments > 0 {
		message["parts"] = sample.Segments
	}
	if sample.Amount != nil {
		message["cost"] = provider.Object{"amount": sample.Amount, "currency": string(sample.Currency)}
	}
	request, err := provider.JSONRequest(endpoint, provider.Object{
		"data": provider.Object{
			"record_type": "event",
			"id":          provider.UUID(sample.EventID),
			"event_type":  form.kind,
			"occurred_at": sample.Time(),
			"payload":     message,
		},
		"meta": provider.Object{"attempt": sample.Attempt + 1, "delivered_to": endpoint},
	})
	timestamp := strconv.FormatInt(sample.SignedAt.Unix(), 10)
	request.Header.Set(timestampHeader, timestamp)
	request.Header.Set(signatureHeader, base64.StdEncoding.EncodeToString(ed25519.Sign(private, signedContent(timestamp, request.Body))))
	return request, err
}
