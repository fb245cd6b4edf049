// Package twiliotest stands in for Twilio's Messages list on loopback. Its parameters, fields and
// paging are those of ListMessage in Twilio's OpenAPI description, and it refuses any other.
package twiliotest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/address"
)

// The one account, and its key.
const (
	Account = "AC00000000000000000000000000000001"
	Key     = "SK00000000000000000000000000000001"
	Secret  = "thesecretofthestandin"
)

const listPath = "/2010-04-01/Accounts/" + Account + "/Messages.json"

// Message is one in Twilio's list.
type Message struct {
	Sid, Status, Body string
	From, To          address.Address
	Segments          int
	// Price is empty until it is known.
	Price string
	Sent  time.Time
}

// Server is the stand-in.
type Server struct {
	URL string

	mu        sync.Mutex
	messages  []Message
	before    func(http.ResponseWriter, *http.Request) (answered bool)
	pageLimit int
}

// Start serves until the test ends. pageLimit lets a small test have several pages.
func Start(t testing.TB, pageLimit int) *Server {
	s := &Server{pageLimit: pageLimit}
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// APIKey is the one that it takes.
func (s *Server) APIKey() provider.APIKey {
	return provider.APIKey{Account: Account, Key: Key, Secret: Secret, URL: s.URL}
}

// Hold replaces its messages.
func (s *Server) Hold(messages ...Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = slices.SortedStableFunc(slices.Values(messages), func(a, b Message) int { return b.Sent.Compare(a.Sent) })
}

// Before has each request go to a function first, which may answer in Twilio's place.
func (s *Server) Before(handle func(http.ResponseWriter, *http.Request) (answered bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = handle
}

// Refuse answers with an error as Twilio words it.
func Refuse(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"code": 20%03d, "message": %q, "status": %[1]d}`, status, http.StatusText(status))
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	messages, before := s.messages, s.before
	s.mu.Unlock()
	if before != nil && before(w, r) {
		return
	}
	query := r.URL.Query()
	after, afterErr := time.Parse(time.RFC3339, query.Get("DateSent>"))
	until, untilErr := time.Parse(time.RFC3339, query.Get("DateSent<"))
	size, _ := strconv.Atoi(query.Get("PageSize"))
	number, _ := strconv.Atoi(query.Get("Page"))
	messages = slices.DeleteFunc(slices.Clone(messages), func(m Message) bool { return m.Sent.Before(after) || m.Sent.After(until) })
	start := 1 + slices.IndexFunc(messages, func(m Message) bool { return "PA"+m.Sid == query.Get("PageToken") })
	switch key, secret, _ := r.BasicAuth(); {
	case key != Key || secret != Secret:
		Refuse(w, http.StatusUnauthorized)
		return
	case r.Method != http.MethodGet || r.URL.Path != listPath:
		Refuse(w, http.StatusNotFound)
		return
	case afterErr != nil || untilErr != nil || size < 1 || size > 1000 || (start > 0) != (number > 0) || len(query) != 3+2*min(number, 1):
		Refuse(w, http.StatusBadRequest)
		return
	}
	end := min(start+min(size, s.pageLimit), len(messages))
	listed := []provider.Object{}
	for _, message := range messages[start:end] {
		listed = append(listed, message.resource())
	}
	page := provider.Object{"messages": listed, "page": number, "page_size": size, "start": start, "end": end - 1, "uri": r.URL.RequestURI(), "next_page_uri": nil}
	if end < len(messages) {
		query.Set("Page", strconv.Itoa(number+1))
		query.Set("PageToken", "PA"+messages[end-1].Sid)
		page["next_page_uri"] = listPath + "?" + query.Encode()
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(page) //nolint:errchkjson // A reader that has gone away is its own test's to notice.
}

func (m Message) resource() provider.Object {
	sent := m.Sent.UTC().Format(time.RFC1123Z)
	resource := provider.Object{
		"sid": m.Sid, "account_sid": Account, "api_version": "2010-04-01", "status": m.Status, "direction": "outbound-api", "from": m.From, "to": m.To,
		"body": m.Body, "num_segments": strconv.Itoa(m.Segments), "num_media": "0", "price": nil, "price_unit": "USD", "error_code": nil, "error_message": nil,
		"date_created": sent, "date_sent": sent, "date_updated": sent, "messaging_service_sid": nil,
		"uri": strings.TrimSuffix(listPath, ".json") + "/" + m.Sid + ".json",
	}
	if m.Status == "received" {
		resource["direction"] = "inbound"
	}
	if m.Price != "" {
		resource["price"] = m.Price
	}
	return resource
}
