package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// probe is one message. Each field stands for a word in capitals in a page's path.
type probe struct {
	ProviderEventID string    `db:"provider_event_id"`
	MessageID       string    `db:"message_id"`
	Event           string    `db:"event"`
	Message         string    `db:"id"`
	Thread          string    `db:"thread"`
	Account         string    `db:"account"`
	Own             string    `db:"own_address"`
	Number          string    `db:"outside_address"`
	Text            string    `db:"text"`
	FiledAt         time.Time `db:"filed_at"`
}

func (p probe) fill(path string) string {
	return strings.NewReplacer(
		"PROVIDER_EVENT", p.ProviderEventID, "PROVIDER_MESSAGE", p.MessageID, "EVENT", p.Event, "MESSAGE", p.Message, "THREAD", p.Thread,
		"ACCOUNT", p.Account, "DORMANT", accountID(longAgo.first).String(), "EMPTY", accountID(accounts-1).String(),
		"OWN", url.QueryEscape(p.Own), "RECIPIENT", url.QueryEscape(p.Number), "THEN", p.FiledAt.UTC().Format(time.RFC3339Nano),
		// The order's number is in this message alone.
		"PHRASE", url.QueryEscape(strings.Join(strings.Fields(p.Text)[1:4], " ")),
	).Replace(path)
}

// Every message is from one number of ours, and is sent or, one in 1,000, undelivered. So delivered, inbound and most views find nothing.
var pages = strings.Fields(`
	/ /?period=all /sources /sources/mapped /accounts/ACCOUNT /accounts/DORMANT /events/EVENT /messages/MESSAGE /threads/THREAD
	/search?q=PROVIDER_EVENT /search?q=PROVIDER_MESSAGE /search?q=RECIPIENT /search?q=OWN /search?q=nothing-at-all

	/inbox /inbox?account=ACCOUNT&to=THEN /inbox?account=DORMANT /inbox?account=EMPTY /inbox?number=OWN /inbox?number=RECIPIENT
	/inbox?number=OWN&account=DORMANT /inbox?number=OWN&status=delivered /inbox?status=delivered /inbox?status=undelivered&account=ACCOUNT
	/inbox?direction=inbound /inbox?direction=outbound&to=THEN /inbox?reference=nothing
	/inbox?text=tomorrow /inbox?text=PHRASE /inbox?text=nothing-at-all /inbox?text=PHRASE&account=ACCOUNT /inbox?text=tomorrow&account=DORMANT
	/inbox?text=zq /inbox?text=tomorrow+order
	/inbox?order=occurred /inbox?order=occurred&account=ACCOUNT&to=THEN /inbox?order=occurred&account=DORMANT /inbox?order=occurred&status=delivered
	/inbox?order=occurred&number=RECIPIENT /inbox?order=occurred&text=PHRASE
	/threads /threads?account=DORMANT /threads?number=OWN /threads?number=RECIPIENT /threads?number=OWN&account=EMPTY

	/ledger /ledger?account=DORMANT /ledger?account=ACCOUNT&to=THEN /ledger?event=EVENT /ledger?kind=refund /ledger?refunded=true /ledger?refunded=false
	/ledger?status=sent /ledger?status=delivered /ledger?status=undelivered /ledger?status=sent&account=DORMANT /ledger?status=undelivered&account=ACCOUNT
	/ledger?status=sent&refunded=true /ledger?status=sent&kind=refund /ledger?status=sent&view=debited_but_failed
	/ledger?view=debited_but_failed /ledger?view=amount_differs /ledger?view=segments_assumed /ledger?view=below_cost
	/reservations /reservations?state=open /reservations?state=settled /reservations?state=expired /reservations?state=released&account=ACCOUNT

	/events /events?source=mapped /events?source=mapped&from=THEN /events?state=held /events?to=THEN /events?q=OWN /events?q=OWN&source=mapped /events?q=nothing-at-all
	/deliveries /deliveries?source=mapped /deliveries?outcome=conflict /deliveries?origin=replay /deliveries?to=THEN /deliveries?event=EVENT /conflicts /held
	/api/v1/stats /api/v1/sources/bench/readiness`)

// comparePages goes on after a page that fails, as loading the databases took minutes.
func comparePages(ctx context.Context, table io.Writer, pages []string, small, large *console) (failures error) {
	for _, page := range pages {
		few, many, err := timePage(ctx, page, small, large)
		if failures = errors.Join(failures, err); err == nil {
			fmt.Fprintf(table, "%s\t%s\t%s\t%.2f×\n", page, milliseconds(few), milliseconds(many), many.Seconds()/few.Seconds())
		}
	}
	return failures
}

func timePage(ctx context.Context, page string, small, large *console) (few, many time.Duration, err error) {
	var took [2][]time.Duration
	for n := range min(len(small.probes), len(large.probes)) {
		for size, at := range []*console{small, large} {
			started := time.Now()
			if err := at.call(ctx, http.MethodGet, at.probes[n].fill(page), "", io.Discard); err != nil {
				return 0, 0, err
			}
			took[size] = append(took[size], time.Since(started))
		}
	}
	slices.Sort(took[0])
	slices.Sort(took[1])
	return took[0][len(took[0])/2], took[1][len(took[1])/2], nil
}
