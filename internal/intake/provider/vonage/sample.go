package vonage

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

var sampleStatuses = map[event.Status]string{
	"":                "unknown",
	event.Sent:        "submitted",
	event.Failed:      "rejected",
	event.Undelivered: "undeliverable",
	event.Delivered:   "delivered",
	event.Read:        "read",
	event.Received:    "",
}

// Sign builds an SMS. It has no way to carry the sample's account.
func (Provider) Sign(sample provider.Sample, endpoint string, key secret.Text) (provider.Request, error) {
	status, ok := sampleStatuses[sample.Status()]
	if !ok || sample.PaymentKind() != "" {
		return provider.Request{}, provider.ErrCannotSend
	}
	body := provider.Object{
		"message_uuid": provider.UUID(sample.SubjectID),
		"channel":      event.SMS,
		"status":       status,
		"from":         strings.TrimPrefix(string(sample.From), "+"),
		"to":           strings.TrimPrefix(string(sample.To), "+"),
		"timestamp":    sample.Time(),
		"client_ref":   sample.Reservation.String(),
	}
	count := "count_total"
	if sample.Status() == event.Received {
		body["message_type"], body["text"], count = "text", sample.Text, "num_messages"
	}
	if sample.Segments > 0 {
		body["sms"] = provider.Object{count: strconv.Itoa(sample.Segments)}
	}
	if sample.Amount != nil {
		body["usage"] = provider.Object{"price": sample.Amount, "currency": string(sample.Currency)}
	}
	if sample.Attempt > 0 {
		body["attempt"] = sample.Attempt
	}
	request, err := provider.JSONRequest(endpoint, body)
	if err != nil {
		return provider.Request{}, err
	}
	sum := sha256.Sum256(request.Body)
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		RegisteredClaims: jwt.RegisteredClaims{Issuer: "Vonage", IssuedAt: jwt.NewNumericDate(sample.SignedAt)},
		PayloadHash:      hex.EncodeToString(sum[:]),
	}).SignedString([]byte(key.Reveal()))
	request.Header.Set(signatureHeader, "Bearer "+token)
	return request, err
}
