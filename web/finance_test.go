package web

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

func financeVisitor(s *site) visitor {
	_, err := account.Create(s.t.Context(), s.DB, audit.System, account.Draft{ID: "acme", Currency: "USD"})
	require.NoError(s.t, err)
	return s.signedIn(auth.Finance)
}

func TestADoubleClickTopsUpOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	v := financeVisitor(s)
	var clicks errgroup.Group
	for range 2 {
		clicks.Go(func() error {
			assert.Equal(t, http.StatusSeeOther, v.post("/accounts/acme/topup", "key", "one-form", "amount", "10").status)
			return nil
		})
	}
	require.NoError(t, clicks.Wait())
	acme, err := account.Get(t.Context(), s.DB, "acme")
	require.NoError(t, err)
	require.Equal(t, "10.00", acme.Balance.String())
}

func TestFinancePagesRefuseBadFilters(t *testing.T) {
	t.Parallel()
	v := financeVisitor(newSite(t))
	for path, says := range map[string]string{
		"/ledger?kind=gift":                     "is not one of",
		"/ledger?acount=acme":                   "is not a parameter here",
		"/ledger?account=%00":                   "is no account",
		"/ledger?cursor=e30":                    "is not a cursor",
		"/ledger?from=2026-02-01&to=2026-01-01": "is before from",
		"/ledger/totals?view=odd":               "is not one of",
		"/ledger.csv?from=soon":                 "is not a time",
		"/ledger.xlsx?acount=acme":              "is not a parameter here",
		"/accounts?cursor=e30":                  "is not a cursor",
		"/accounts/acme?to=soon":                "is not a time",
		"/accounts/acme/statement.csv?to=soon":  "is not a time",
		"/rates?prefix=abc":                     "is not one prefix",
	} {
		got := v.get(path)
		assert.Equal(t, http.StatusBadRequest, got.status, path)
		assert.Contains(t, got.body, says, path)
	}
	assert.Equal(t, http.StatusBadRequest, v.post("/ledger/refunds?acount=acme").status, "a mistyped filter must not select every debit")
	for _, path := range []string{
		"/ledger?event=%00&message_id=%ff", "/numbers?q=%00", "/payers?q=%25", "/accounts?q=%00",
		"/accounts/acme?from=0002-01-01&to=9999-12-31", "/accounts/acme/statement?to=9999-12-31",
	} {
		assert.Equal(t, http.StatusOK, v.get(path).status, path)
	}
}

func TestADownloadBreaksWhenTheDatabaseIsCut(t *testing.T) {
	t.Parallel()
	relay := pgtest.Proxy(t, pgtest.URL(t))
	s := newSiteOn(t, pgtest.Open(t, relay.URL()))
	v := financeVisitor(s)
	// 60 MB, far more than the sockets on the way can hold.
	_, err := s.DB.ExecContext(t.Context(), `
		INSERT INTO entries (id, account, kind, amount, currency, balance_after, posted_at, reference, reason, actor, segments, segments_assumed, rate_prefix)
		SELECT gen_random_uuid(), 'acme', 'topup', 1, 'USD', n, now() + n * interval '1 ms', '', repeat('x', 30000), '', 0, false, ''
		FROM generate_series(1, 2000) n`)
	require.NoError(t, err)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.PublicURL+"/ledger.csv", nil)
	require.NoError(t, err)
	response, err := v.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	relay.Cut()
	_, err = io.Copy(io.Discard, response.Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
