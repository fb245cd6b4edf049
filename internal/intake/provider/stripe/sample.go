package stripe

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Sign takes SubjectID as the seed of a payment. A reversed or reinstated
// sample is the dispute of the payment with the same seed.
func (Provider) Sign(sample provider.Sample, endpoint string, key secret.Text) (provider.Request, error) {
	kind, object, err := sampleObject(sample)
	if err != nil {
		return provider.Request{}, err
	}
	body := provider.Object{
		"id":               "evt_" + provider.HexID(sample.EventID),
		"object":           "event",
		"type":             kind,
		"livemode":         sample.Settings.Livemode,
		"pending_webhooks": sample.Attempt + 1,
		"data":             provider.Object{"object": object},
	}
	if !sample.OccurredAt.IsZero() {
		body["created"] = sample.OccurredAt.Unix()
	}
	request, err := provider.JSONRequest(endpoint, body)
	timestamp := strconv.FormatInt(sample.SignedAt.Unix(), 10)
	request.Header.Set(signatureHeader, "t="+timestamp+",v1="+hex.EncodeToString(sign(timestamp, request.Body, key)))
	return request, err
}

func sampleObject(sample provider.Sample) (kind string, object provider.Object, err error) {
	seed := provider.HexID(sample.SubjectID)
	switch {
	case sample.Status() != "":
		return "", nil, provider.ErrCannotSend
	case sample.PaymentKind() == "":
		return "customer.created", provider.Object{"id": "cus_" + seed, "object": "customer"}, nil
	case sample.Amount == nil:
		return "", nil, fault.Invalid("amount", "is required for a payment")
	}
	currency := cmp.Or(sample.Currency, "USD")
	units := sample.Amount.Decimal().Shift(places(currency))
	if !units.IsInteger() {
		return "", nil, fault.Invalid("amount", "%s has more decimal places than Stripe allows in %s", sample.Amount, currency)
	}

	object = provider.Object{"amount": units.IntPart(), "currency": strings.ToLower(string(currency))}
	if sample.PaymentKind() == event.PaymentSucceeded {
		object["id"], object["object"], object["status"] = "pi_"+seed, "payment_intent", "succeeded"
		object["amount_received"], object["metadata"] = units.IntPart(), provider.Object{"account": string(sample.Account)}
		return typeSucceeded, object, nil
	}
	object["id"], object["object"], object["payment_intent"] = "dp_"+seed, "dispute", "pi_"+seed
	if sample.PaymentKind() == event.PaymentReversed {
		return typeWithdrawn, object, nil
	}
	return typeReinstated, object, nil
}
