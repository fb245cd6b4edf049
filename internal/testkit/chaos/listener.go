package main

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// listener is a destination. Like a real one, it drops a notification whose webhook-id it has seen.
type listener struct {
	*httptest.Server
	mutex sync.Mutex
	seen  map[string]bool
	// news counts notifications by entry ID, or by message ID and status. The IDs are as stored.
	news map[string]int
}

func listen() *listener {
	l := &listener{seen: map[string]bool{}, news: map[string]int{}}
	l.Server = httptest.NewServer(l)
	return l
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Type outbox.Type
		Data struct{ ID, Status string }
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	subject := ident.Entry(body.Data.ID).Stored()
	if body.Type != outbox.LedgerPosted {
		subject = ident.Message(body.Data.ID).Stored() + " " + body.Data.Status
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if id := r.Header.Get("Webhook-Id"); !l.seen[id] {
		l.seen[id] = true
		l.news[subject]++
	}
}

func (l *listener) count() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.seen)
}

func (l *listener) heard() map[string]int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return maps.Clone(l.news)
}
