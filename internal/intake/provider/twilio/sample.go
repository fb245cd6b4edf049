package twilio

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Sign adds the sample's account to the endpoint's query, and an outbound sample's segments.
func (Provider) Sign(sample provider.Sample, endpoint string, key secret.Text) (provider.Request, error) {
	if sample.PaymentKind() != "" {
		return provider.Request{}, provider.ErrCannotSend
	}
	sid := sample.SubjectID
	if !messageSid.MatchString(sid) {
		sid = "SM" + provider.HexID(sid)
	}
	// Each of our statuses has the same name at Twilio.
	status := cmp.Or(string(sample.Status()), "unknown")
	form := url.Values{
		"AccountSid": {"AC" + provider.HexID("account")},
		"ApiVersion": {"2010-04-01"},
		"MessageSid": {sid},
		"SmsStatus":  {status},
		"From":       {string(sample.From)},
		"To":         {string(sample.To)},
	}
	address := splitURL(provider.WithReservation(endpoint, sample.Reservation))
	query := address.values()
	if sample.Account != "" {
		query.Set("account", string(sample.Account))
	}
	if sample.Status() == event.Received {
		form.Set("Body", sample.Text)
		setCount(form, "NumSegments", sample.Segments)
	} else {
		form.Set("MessageStatus", status)
		setCount(query, "segments", sample.Segments)
	}
	if sample.ErrorCode != "" {
		form.Set("ErrorCode", sample.ErrorCode)
	}
	setCount(form, "Attempt", sample.Attempt)
	address.query = query.Encode()

	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	header.Set(signatureHeader, base64.StdEncoding.EncodeToString(sign(sha1.New, key, address.String(), concatenate(form))))
	return provider.Request{URL: address.String(), Header: header, Body: []byte(form.Encode())}, nil
}

func setCount(values url.Values, name string, count int) {
	if count > 0 {
		values.Set(name, strconv.Itoa(count))
	}
}
