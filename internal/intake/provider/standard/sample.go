package standard

import (
	"cmp"
	"maps"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Sign uses the sample's IDs as they are.
func (Provider) Sign(sample provider.Sample, endpoint string, key secret.Text) (provider.Request, error) {
	data := provider.Object{"account": string(sample.Account), "currency": string(sample.Currency)}
	if sample.Amount != nil {
		data["amount"] = sample.Amount
	}
	switch sample.PaymentKind() {
	case event.PaymentSucceeded:
		data["payment_id"] = sample.SubjectID
	case event.PaymentReversed, event.PaymentReinstated:
		return provider.Request{}, provider.ErrCannotSend
	default:
		data["message_id"], data["text"] = sample.SubjectID, sample.Text
		data["from"], data["to"], data["reservation"] = sample.From, sample.To, sample.Reservation.String()
		if sample.Segments > 0 {
			data["segments"] = sample.Segments
		}
	}
	body := provider.Object{"type": cmp.Or(sample.Type, "unknown"), "timestamp": sample.Time(), "data": data}
	if sample.Attempt > 0 {
		body["attempt"] = sample.Attempt
	}
	request, err := provider.JSONRequest(endpoint, body)
	if err != nil {
		return provider.Request{}, err
	}
	signature, err := SignBody(sample.EventID, sample.SignedAt, request.Body, key)
	maps.Copy(request.Header, signature)
	return request, err
}
