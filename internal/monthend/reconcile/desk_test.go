package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

// desk is a server with a Twilio source, Acme's account and a rate each way.
type desk struct {
	*apptest.App
	t      *testing.T
	twilio *apptest.Source
}

func newDesk(t *testing.T) desk {
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	app.Rate(event.Inbound, event.SMS, "", "0.005")
	return desk{app, t, app.Source("twilio", twilio.Name)}
}

func sid(name string) string { return "SM" + provider.HexID(name) }

// callback is a webhook as Twilio sends it: with no account, and for a status no count of segments.
func callback(name string, status event.Status) provider.Sample {
	sample := apptest.Message("", sid(name), status)
	sample.Account = ""
	return sample
}

const twilioHeader = "From,To,Body,Status,SentDate,ApiVersion,NumSegments,ErrorCode,AccountSid,Sid,Direction,Price,PriceUnit\n"

func logRow(sample provider.Sample, segments int) string {
	direction := "outbound-api"
	if sample.Status() == event.Received {
		direction = "inbound"
	}
	sent := sample.OccurredAt.In(time.FixedZone("", -8*3600)).Format(time.RFC3339)
	return fmt.Sprintf("%s,%s,\"Hello, \"\"you\"\"\",%s,%s,2010-04-01,%d,0,AC1,%s,%s,-0.004,USD\n",
		sample.From, sample.To, sample.Status(), sent, segments, sample.SubjectID, direction)
}

func aroundNow() query.Window {
	return query.Window{From: time.Now().Add(-time.Hour), To: time.Now().Add(time.Hour)}
}

func (d desk) compare(rows ...string) reconcile.Reconciliation {
	d.t.Helper()
	return d.compareAs(reconcile.Request{Source: d.twilio.Source, Window: aroundNow()}, twilioHeader+strings.Join(rows, ""))
}

func (d desk) compareAs(request reconcile.Request, file string) reconcile.Reconciliation {
	d.t.Helper()
	made, err := reconcile.Compare(d.t.Context(), d.DB, apptest.Actor, request, "log.csv", strings.NewReader(file))
	require.NoError(d.t, err)
	return d.await(made.ID)
}

func (d desk) await(id reconcile.ID) (found reconcile.Reconciliation) {
	d.t.Helper()
	apptest.Eventually(d.t, "the worker has finished", func() bool {
		var err error
		found, err = reconcile.Get(d.t.Context(), d.DB, id)
		require.NoError(d.t, err)
		return !found.State.Working()
	})
	return found
}

func (d desk) post(id reconcile.ID) reconcile.Reconciliation {
	d.t.Helper()
	require.NoError(d.t, reconcile.PostLost(d.t.Context(), d.DB, apptest.Actor, id, false, "lost in an outage"))
	return d.await(id)
}

func results(r reconcile.Reconciliation) (words []string) {
	for _, result := range r.Totals() {
		words = append(words, fmt.Sprint(result.Result, " ", result.Items, " ", result.Charged))
	}
	return words
}
