package ledger_test

import (
	"bytes"
	"crypto/rand"
	"encoding/csv"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// books is a server with Acme's account and one source.
type books struct {
	*apptest.App
	source *apptest.Source
	t      *testing.T
}

func openBooks(t *testing.T) books {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	return books{app, app.Source("carrier", standard.Name), t}
}

func fresh() ledger.Request {
	return ledger.Request{Actor: apptest.Actor, Caller: "usr_1", Key: rand.Text()}
}

// send delivers an event of a message, with the ID "MESSAGE:STATUS".
func (b books) send(message string, status event.Status, changes ...func(*provider.Sample)) ident.Event {
	b.t.Helper()
	sample := apptest.Message(message+":"+string(status), message, status)
	for _, change := range changes {
		change(&sample)
	}
	reply := b.source.Deliver(sample)
	require.Equal(b.t, event.Accepted, reply.Outcome, reply.Detail)
	return reply.Event
}

// debit sends a message, and returns its debit of 0.0075.
func (b books) debit(message string) ledger.Row {
	b.t.Helper()
	b.send(message, event.Sent)
	rows := b.list("message_id=" + message)
	require.Len(b.t, rows, 1)
	return rows[0]
}

func (b books) filter(parameters string) ledger.Filter {
	b.t.Helper()
	values, err := url.ParseQuery(parameters)
	require.NoError(b.t, err)
	reader := query.NewReader(values)
	filter := ledger.ParseFilter(reader)
	require.NoError(b.t, reader.Done())
	return filter
}

func (b books) list(parameters string) []ledger.Row {
	b.t.Helper()
	list, err := ledger.List(b.t.Context(), b.DB, b.filter(parameters), query.First(query.MaxLimit))
	require.NoError(b.t, err)
	return list.Rows
}

func (b books) post(entries ...*ledger.Entry) {
	b.t.Helper()
	require.NoError(b.t, postgres.InTx(b.t.Context(), b.DB, "testing", func(tx *postgres.Tx) error {
		locked, err := ledger.Lock(b.t.Context(), tx, entries[0].Account)
		if err != nil {
			return err
		}
		return ledger.Post(b.t.Context(), tx, locked, entries...)
	}))
}

func (b books) correct(debit ledger.Row, amount string) {
	b.post(&ledger.Entry{
		Account: debit.Account, Kind: ledger.Adjustment, Amount: money.Must(amount), Event: debit.Event, Message: debit.Message, Linked: debit.ID,
	})
}

// sandbox makes a smoke run's account with one debit.
func (b books) sandbox() ledger.Entry {
	b.t.Helper()
	require.NoError(b.t, postgres.InTx(b.t.Context(), b.DB, "testing", func(tx *postgres.Tx) error {
		_, err := account.Insert(b.t.Context(), tx, account.Account{ID: "sandbox", Currency: "USD", Sandbox: true})
		return err
	}))
	debit := ledger.Entry{Account: "sandbox", Kind: ledger.Debit, Amount: money.Must("-1"), Message: ident.New[ident.Message]()}
	b.post(&debit)
	return debit
}

// readCSV returns each line by its columns' names.
func readCSV(t *testing.T, file *bytes.Buffer) []map[string]string {
	t.Helper()
	lines, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	var records []map[string]string
	for _, line := range lines[1:] {
		record := map[string]string{}
		for i, name := range lines[0] {
			record[name] = line[i]
		}
		records = append(records, record)
	}
	return records
}
