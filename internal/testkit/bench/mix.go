package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Twilio signs with it.
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
)

const (
	mixAccounts = 200
	// A message is sent, and then delivered, while so many later ones are queued. So each status finds its message stored.
	sentAfter, deliveredAfter = 100, 1000
)

var mixStatuses = [...]struct {
	word  string
	after int64
}{{"queued", 0}, {"sent", sentAfter}, {"delivered", deliveredAfter}}

// mix is Twilio reporting on many customers' messages: one callback files each, one debits it by the card, and one ends it.
type mix struct {
	target *server
	places atomic.Int64
	// callbacks counts the callbacks of each status.
	callbacks [len(mixStatuses)]atomic.Int64
}

func newMix(ctx context.Context, lab *lab, target *server) (*mix, error) {
	_, err := source.Create(ctx, target.db, lab.box, actor, source.Draft{Name: "twilio", Provider: "twilio", Secret: token})
	return &mix{target: target}, err
}

// run goes on until the first message has been delivered, so that every turn after the first has the statuses in equal parts.
func (m *mix) run(ctx context.Context, more func() bool) (turn, error) {
	return m.target.drive(ctx, connections, traffic{m.next, "accepted"}, func() bool { return more() || m.callbacks[0].Load() <= deliveredAfter })
}

func (m *mix) next() []byte {
	for {
		place := m.places.Add(1) - 1
		newest, stage := place/int64(len(mixStatuses)), place%int64(len(mixStatuses))
		if n := newest - mixStatuses[stage].after; n >= 0 {
			m.callbacks[stage].Add(1)
			m.target.sent.Add(1)
			return m.callback(n, mixStatuses[stage].word)
		}
	}
}

var accountSid = "AC" + provider.HexID("bench")

func (m *mix) callback(n int64, status string) []byte {
	sid, target := "SM"+provider.HexID("message"+strconv.FormatInt(n, 10)), "/webhooks/twilio?account="+accountID(int(n%mixAccounts)).String()
	signer := hmac.New(sha1.New, []byte(token.Reveal()))
	signer.Write([]byte("http://" + m.target.address + target))
	var body []byte
	// In the order in which they are signed.
	for _, field := range [][2]string{
		{"AccountSid", accountSid},
		{"ApiVersion", "2010-04-01"},
		{"From", fmt.Sprintf("+13035550%03d", n%mixAccounts)},
		{"MessageSid", sid},
		{"MessageStatus", status},
		{"SmsSid", sid},
		{"SmsStatus", status},
		{"To", recipient(n)},
	} {
		signer.Write([]byte(field[0] + field[1]))
		body = append(body, "&"+field[0]+"="+url.QueryEscape(field[1])...)
	}
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: bench\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n"+
		"X-Twilio-Signature: %s\r\n\r\n%s", target, len(body)-1, base64.StdEncoding.EncodeToString(signer.Sum(nil)), body[1:])
}

// check makes sure that each message was filed once, debited once, and left at its highest status.
func (m *mix) check(ctx context.Context) error {
	queued, sent, delivered := m.callbacks[0].Load(), m.callbacks[1].Load(), m.callbacks[2].Load()
	for rows, want := range map[string]int64{
		"events": queued + sent + delivered, "messages": queued,
		"messages WHERE status = 'sent'": sent - delivered, "messages WHERE status = 'delivered'": delivered,
	} {
		stored, err := m.target.count(ctx, `SELECT count(*) FROM `+rows)
		if err != nil {
			return err
		}
		if stored != want {
			return fmt.Errorf("the mix should have left %d %s, but left %d", want, rows, stored)
		}
	}
	return m.target.checkDebits(ctx, sent)
}
