package twilio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/twilio/twilio-go/client"
	api "github.com/twilio/twilio-go/rest/api/v2010"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	usualAPI = "https://api.twilio.com"
	// Twilio's most, as each page is a slow request.
	pageSize = 1000
	// A full page of the longest texts is under half of this.
	maxPageBytes = 32 << 20
	// A page may take several seconds. This leaves a job time to note its failure.
	pagePatience = 15 * time.Second
)

var accountSid, keySid = regexp.MustCompile(`^AC[0-9a-zA-Z]+$`), regexp.MustCompile(`^[0-9a-zA-Z]+$`)

// CheckAPIKey checks the shapes of the two IDs.
func (Provider) CheckAPIKey(key provider.APIKey) error {
	switch {
	case !accountSid.MatchString(key.Account):
		return fault.Invalid("account_sid", "must be the account's SID, which starts with AC")
	case !keySid.MatchString(key.Key):
		return fault.Invalid("api_key", "must be the API key's SID, which starts with SK")
	}
	return nil
}

// ListMessages reads a page of the Messages list, through Twilio's SDK.
func (Provider) ListMessages(ctx context.Context, key provider.APIKey, asked provider.PageRequest) (provider.Page, error) {
	base, err := url.Parse(cmp.Or(key.URL, usualAPI))
	if err != nil {
		return provider.Page{}, err
	}
	limited, cancel := context.WithTimeout(ctx, pagePatience)
	defer cancel()
	service := api.NewApiServiceWithClient(&client.Client{
		Credentials: client.NewCredentials(key.Key, key.Secret.Reveal()),
		HTTPClient:  &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) { return send(limited, base, r) })},
	})
	params := (&api.ListMessageParams{}).SetPathAccountSid(key.Account).SetPageSize(pageSize).SetDateSentAfter(asked.From.UTC()).SetDateSentBefore(asked.To.UTC())
	number, token, _ := strings.Cut(asked.Cursor, " ")
	listed, err := service.PageMessage(params, token, number)
	if err != nil {
		return provider.Page{}, cmp.Or(ctx.Err(), error(explain(err)))
	}
	if listed.Messages == nil {
		return provider.Page{}, &provider.APIError{Problem: "The answer is not Twilio's list of messages. Check the API's URL."}
	}
	page := provider.Page{Items: make([]event.Item, len(listed.Messages))}
	for i, message := range listed.Messages {
		page.Items[i] = readListed(message)
	}
	// Only the place is taken from the link, so that the key goes to no other host.
	if link := valueOf(listed.NextPageUri); link != "" {
		_, rawQuery, _ := strings.Cut(link, "?")
		next, _ := url.ParseQuery(rawQuery)
		if page.Next = next.Get("Page") + " " + next.Get("PageToken"); page.Next == " " || page.Next == asked.Cursor {
			return provider.Page{}, &provider.APIError{Problem: "Twilio's link to the next page names no new page.", BadCursor: true}
		}
	}
	return page, nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// send gives the SDK what it lacks: a context, another host, a bound on the answer, and the Retry-After of a refusal.
func send(ctx context.Context, base *url.URL, request *http.Request) (*http.Response, error) {
	request = request.Clone(ctx)
	request.URL.Scheme, request.URL.Host, request.Host, request.URL.Path = base.Scheme, base.Host, base.Host, base.Path+request.URL.Path
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(refusal(response), response.Body.Close())
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxPageBytes)
	return response, nil
}

func refusal(response *http.Response) *provider.APIError {
	refused := &provider.APIError{Problem: fmt.Sprintf("Twilio answered %d.", response.StatusCode)}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		refused.Wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(response.Header.Get("Retry-After")); err == nil {
		refused.Wait = time.Until(at)
	}
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		refused.Problem, refused.Refused = fmt.Sprintf("Twilio refused the API key (%d). Check its SID and secret, and that it may list messages.", response.StatusCode), true
	case http.StatusNotFound:
		refused.Problem, refused.Refused = "Twilio knows no such account (404). Check the account's SID.", true
	case http.StatusTooManyRequests:
		refused.Problem, refused.Throttled = "Twilio has asked us to slow down (429).", true
	case http.StatusBadRequest:
		refused.BadCursor = true
	}
	return refused
}

func explain(err error) *provider.APIError {
	if refused, ok := errors.AsType[*provider.APIError](err); ok {
		return refused
	}
	// The SDK's own check of the key, before any request.
	if _, ok := errors.AsType[*client.TwilioRestError](err); ok {
		return &provider.APIError{Problem: "The API key's secret has characters that none of Twilio's has. Paste it again.", Refused: true}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &provider.APIError{Problem: fmt.Sprintf("Twilio did not answer within %.0f seconds.", pagePatience.Seconds())}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return &provider.APIError{Problem: fmt.Sprintf("Twilio could not be reached: %v.", failed.Err)}
	}
	return &provider.APIError{Problem: fmt.Sprintf("Twilio's answer could not be read: %v.", err)}
}

var listNames = spelling{sid: "sid", from: "from", to: "to", body: "body", segments: "num_segments", errorCode: "error_code"}

func readListed(listed api.ApiV2010Message) event.Item {
	values := url.Values{
		"sid": {valueOf(listed.Sid)}, "from": {valueOf(listed.From)}, "to": {valueOf(listed.To)}, "body": {valueOf(listed.Body)},
		"num_segments": {valueOf(listed.NumSegments)}, "price": {strings.TrimPrefix(valueOf(listed.Price), "-")}, "price_unit": {valueOf(listed.PriceUnit)},
	}
	if code := valueOf(listed.ErrorCode); code != 0 {
		values.Set("error_code", strconv.Itoa(code))
	}
	fields, word := payload.Form(values), valueOf(listed.Status)
	sid := listNames.readSid(fields)
	status, known := statuses[word]
	if !known || listed.DateSent == nil {
		return fields.Drop(sid, "The message has not gone out or come in yet.")
	}
	// An inbound message that we failed to take is still one that came in.
	if valueOf(listed.Direction) == "inbound" {
		status = event.Received
	}
	sent, err := mail.ParseDate(*listed.DateSent)
	if err != nil {
		fields.Refuse("date_sent", "is not an RFC 2822 date")
	}
	message := listNames.readMessage(fields, sid, status)
	message.BeganAt = sent.UTC()
	facts := &event.Facts{ProviderType: word, OccurredAt: message.BeganAt, Message: message}
	// An odd price must not cost the message its count.
	if priced := fields.Apart(); priced.Amount("price") != nil && priced.Currency("price_unit") != "" && priced.Err() == nil {
		facts.Cost, facts.CostCurrency = priced.Amount("price"), priced.Currency("price_unit")
	}
	return fields.Item(sid, facts)
}

func valueOf[T any](optional *T) T { return *cmp.Or(optional, new(T)) }
