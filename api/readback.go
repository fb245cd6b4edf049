package api

import (
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/value/secret"
)

type readBackBody struct {
	Account string      `json:"account_sid"`
	Key     string      `json:"api_key"`
	Secret  secret.Text `json:"api_secret"`
	URL     string      `json:"api_url"`
}

type readBackReply struct {
	Account        string       `json:"account_sid"`
	Key            string       `json:"api_key"`
	URL            optional     `json:"api_url"`
	State          string       `json:"state"`
	Problem        optional     `json:"problem"`
	ReadThrough    *instant     `json:"read_through"`
	ReadAt         *instant     `json:"read_at"`
	NextAt         instant      `json:"next_at"`
	Corrected      int          `json:"corrected"`
	OddMessage     optional     `json:"odd_message"`
	Waiting        int          `json:"waiting"`
	Reconciliation reconcile.ID `json:"reconciliation"`
}

func presentReadBack(s readback.State) *readBackReply {
	return &readBackReply{
		Account: s.Account, Key: s.Key, URL: optional(s.URL), State: s.Word(), Problem: optional(s.Problem), ReadThrough: (*instant)(s.Through),
		ReadAt: (*instant)(s.ReadAt), NextAt: instant(s.NextAt), Corrected: s.Corrected, OddMessage: optional(s.OddMessage), Waiting: s.Waiting, Reconciliation: s.Reconciliation,
	}
}

func (b *readBackBody) key() *provider.APIKey { return (*provider.APIKey)(b) }

// Enough for a small source's day. A larger one goes on in the background.
const readBackPatience = 8 * time.Second

func readBackNow(c *call, _ none) (sourceReply, error) {
	if err := readback.RunNow(c.ctx, c.DB, c.actor, c.source(), readBackPatience); err != nil {
		return sourceReply{}, err
	}
	return getSource(c)
}

func removeReadBack(c *call) error { return source.RemoveAPIKey(c.ctx, c.DB, c.actor, c.source()) }
