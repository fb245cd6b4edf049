package ledger_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/payment"
	exports "github.com/hookledger/hookledger/internal/platform/export"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// interrupted is a download during which something happens, once its first bytes are out.
type interrupted struct {
	bytes.Buffer
	once      sync.Once
	meanwhile func()
}

func (d *interrupted) Write(chunk []byte) (int, error) {
	d.once.Do(d.meanwhile)
	return d.Buffer.Write(chunk)
}

func TestALargeExportIsOneSnapshotOrFails(t *testing.T) {
	b := openBooks(t)
	const rows = 100_001
	b.History("busy", rows)
	oldest, err := postgres.Get[ident.Entry](t.Context(), b.DB, `SELECT id FROM entries ORDER BY posted_at LIMIT 1`)
	require.NoError(t, err)

	whole := &interrupted{meanwhile: func() {
		for i := range 5 {
			b.debit(fmt.Sprint("during-", i))
		}
		require.NoError(t, refusal(ledger.PostRefund(t.Context(), b.DB, fresh(), oldest, "the export's last row")))
	}}
	require.NoError(t, ledger.Export(t.Context(), b.DB, whole, sheet.CSV, ledger.Filter{}))
	lines := strings.Split(strings.TrimSpace(whole.String()), "\n")
	require.Equal(t, rows+1, len(lines))
	last := readCSV(t, bytes.NewBufferString(lines[0]+"\n"+lines[rows]))[0]
	require.Equal(t, oldest.String(), last["id"])
	require.Empty(t, last["refunded_by"])

	relay := pgtest.Proxy(t, b.Database.URL)
	cut := &interrupted{meanwhile: relay.Cut}
	require.Error(t, ledger.Export(t.Context(), pgtest.Open(t, relay.URL()), cut, sheet.CSV, ledger.Filter{}))
	_, err = csv.NewReader(cut).ReadAll()
	require.ErrorIs(t, err, csv.ErrQuote, "even the bytes that were saved must not read as a whole file")

	_, err = ledger.PreviewBulkRefund(t.Context(), b.DB, apptest.Actor, ledger.Filter{})
	require.ErrorContains(t, err, "more than 100000 debits")
	require.Zero(t, b.Count("bulk_actions"))
}

func TestExportsAreBounded(t *testing.T) {
	b := openBooks(t)
	b.History("busy", 1000)
	t.Run("direct", func(t *testing.T) { requireExportsStopAt(t, b.DB, exports.MaxRunning) })
	t.Run("behind a pooler", func(t *testing.T) {
		requireExportsStopAt(t, pgtest.Open(t, pgtest.Pooled(t, b.Database.URL, pgtest.TransactionMode)), 2)
	})
}

func requireExportsStopAt(t *testing.T, db *sqlx.DB, most int) {
	export := func(out io.Writer) error { return ledger.Export(t.Context(), db, out, sheet.CSV, ledger.Filter{}) }
	started, release := make(chan struct{}), make(chan struct{})
	var stalled errgroup.Group
	for range most {
		stalled.Go(func() error { return export(&interrupted{meanwhile: func() { started <- struct{}{}; <-release }}) })
		<-started
	}
	var refused bytes.Buffer
	refusals := []error{export(&refused), payment.Export(t.Context(), db, &refused, sheet.CSV, payment.Filter{})}
	close(release)
	for _, err := range refusals {
		require.True(t, fault.Is(err, fault.KindConflict), "%v", err)
	}
	require.Zero(t, refused.Len())
	require.NoError(t, stalled.Wait())
	require.NoError(t, export(io.Discard))
}

func TestCustomersLeaveExportsForStaffAndEachOther(t *testing.T) {
	b := openBooks(t)
	b.History("busy", 5000)
	b.History("other", 5000)
	export := func(customer ident.Account, out io.Writer) error {
		return ledger.ExportForCustomer(t.Context(), b.DB, out, sheet.CSV, ledger.Filter{Account: customer})
	}
	started, release := make(chan struct{}), make(chan struct{})
	var stalled errgroup.Group
	stall := func(customer ident.Account) {
		stalled.Go(func() error {
			return export(customer, &interrupted{meanwhile: func() { started <- struct{}{}; <-release }})
		})
		<-started
	}
	stall("busy")
	assert.ErrorContains(t, export("busy", io.Discard), "another export of this account")
	stall("other")
	assert.ErrorContains(t, export(apptest.Acme, io.Discard), "too many exports")
	assert.NoError(t, ledger.Export(t.Context(), b.DB, io.Discard, sheet.CSV, ledger.Filter{}))
	close(release)
	require.NoError(t, stalled.Wait())
	require.NoError(t, export("busy", io.Discard))
}

func TestAThousandDebitsDoNotDrift(t *testing.T) {
	b := openBooks(t)
	require.NoError(t, refusal(ledger.PostTopUp(t.Context(), b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "10", Reason: ""})))
	var senders errgroup.Group
	senders.SetLimit(32)
	for i := range 1000 {
		senders.Go(func() error {
			return refusal(b.source.Send(t.Context(), apptest.Message(fmt.Sprint("e", i), fmt.Sprint("m", i), event.Sent)))
		})
	}
	require.NoError(t, senders.Wait())
	require.Equal(t, "2.50", b.Balance(apptest.Acme))
	totals, err := ledger.Totals(t.Context(), b.DB, ledger.Filter{})
	require.NoError(t, err)
	require.Equal(t, "2.50", totals[0].Amount.String())

	var file bytes.Buffer
	require.NoError(t, ledger.Export(t.Context(), b.DB, &file, sheet.CSV, ledger.Filter{}))
	lines := readCSV(t, &file)
	var sum money.Amount
	for _, line := range lines {
		sum = sum.Add(money.Must(line["amount"]))
	}
	require.Equal(t, "2.50 2.50", sum.String()+" "+lines[0]["balance_after"])
	b.RequireBalanced()
}

func TestASpreadsheetKeepsTextAndAmounts(t *testing.T) {
	b := openBooks(t)
	b.debit("12345678901234567890")
	b.send("+15555550101", event.Sent)
	require.NoError(t, refusal(ledger.PostAdjustment(t.Context(), b.DB, fresh(), ledger.Draft{Account: apptest.Acme, Amount: "1", Reason: "=2+2"})))

	var file bytes.Buffer
	require.NoError(t, ledger.Export(t.Context(), b.DB, &file, sheet.XLSX, ledger.Filter{}))
	book, err := excelize.OpenReader(&file)
	require.NoError(t, err)
	name := book.GetSheetName(0)
	rows, err := book.GetRows(name)
	require.NoError(t, err)
	require.Equal(t, []string{"id", "event"}, rows[0][:2])
	for cell, want := range map[string]string{"S2": "=2+2", "O3": "+15555550101", "O4": "12345678901234567890"} {
		got, err := book.CalcCellValue(name, cell)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	require.NoError(t, book.SetCellFormula(name, "A9", "SUM(F2:F4)"))
	sum, err := book.CalcCellValue(name, "A9")
	require.NoError(t, err)
	require.Equal(t, "0.985", sum)

	file.Reset()
	require.NoError(t, ledger.Export(t.Context(), b.DB, &file, sheet.CSV, ledger.Filter{}))
	lines := readCSV(t, &file)
	require.Equal(t, "'=2+2", lines[0]["reason"])
	require.Equal(t, "-0.0075", lines[1]["amount"])
}
