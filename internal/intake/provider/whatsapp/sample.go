package whatsapp

import (
	"cmp"
	"encoding/hex"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// SampleCategory is the pricing category of every outbound sample.
const SampleCategory = "utility"

// Sign has no way to carry the sample's account, amount or segments.
func (Provider) Sign(sample provider.Sample, endpoint string, key secret.Text) (provider.Request, error) {
	return SignBatch([]provider.Sample{sample}, endpoint, key)
}

// SignBatch builds one request that holds every sample, in order.
func SignBatch(samples []provider.Sample, endpoint string, key secret.Text) (provider.Request, error) {
	changes := make([]provider.Object, len(samples))
	for i, sample := range samples {
		value, err := sampleValue(sample)
		if err != nil {
			return provider.Request{}, err
		}
		changes[i] = provider.Object{"field": "messages", "value": value}
	}
	request, err := provider.JSONRequest(endpoint, provider.Object{
		"object": "whatsapp_business_account",
		"entry":  []provider.Object{{"id": "100000000000001", "changes": changes}},
	})
	request.Header.Set(signatureHeader, signaturePrefix+hex.EncodeToString(sign(request.Body, key)))
	return request, err
}

func sampleValue(sample provider.Sample) (provider.Object, error) {
	status := sample.Status()
	if sample.PaymentKind() != "" || status == event.Queued || status == event.Undelivered {
		return nil, provider.ErrCannotSend
	}
	from, to := strings.TrimPrefix(string(sample.From), "+"), strings.TrimPrefix(string(sample.To), "+")
	update := provider.Object{"id": "wamid." + provider.HexID(sample.SubjectID), "timestamp": sample.UnixTime()}
	if sample.Attempt > 0 {
		update["attempt"] = sample.Attempt
	}
	list, own := "statuses", from
	if status == event.Received {
		list, own = "messages", to
		update["from"], update["type"], update["text"] = from, "text", provider.Object{"body": sample.Text}
	} else {
		update["recipient_id"], update["status"], update[carrierField] = to, cmp.Or(status, "unknown"), sample.Reservation.String()
		if status != event.Failed {
			update["pricing"] = provider.Object{"billable": true, "pricing_model": "PMP", "type": "regular", "category": SampleCategory}
		}
	}
	return provider.Object{
		"messaging_product": "whatsapp",
		"metadata":          provider.Object{"display_phone_number": own},
		list:                []provider.Object{update},
	}, nil
}
