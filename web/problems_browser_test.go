package web

import (
	"database/sql/driver"
	"errors"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
)

func TestErrorPagesSayWhatHappenedAndLeadBack(t *testing.T) {
	t.Parallel()
	b := newSite(t,
		get(browsertest.FailingPath+"code", auth.Read, func(*request) error { return errors.New("an inner detail") }),
		get(browsertest.FailingPath+"database", auth.Read, func(*request) error { return driver.ErrBadConn }),
	).browser(auth.Support)
	for _, page := range []struct {
		name, path string
		status     int
		says       string
	}{
		{"filter", "/ledger?from=yesterday-ish", http.StatusBadRequest, "From"},
		{"role", "/users", http.StatusForbidden, "admin"},
		{"address", "/no-such-page", http.StatusNotFound, "Not found"},
		{"record", "/accounts/nobody", http.StatusNotFound, "nobody"},
		{"code", browsertest.FailingPath + "code", http.StatusInternalServerError, "This is a server error"},
		{"database", browsertest.FailingPath + "database", http.StatusServiceUnavailable, "The database is not answering"},
	} {
		assert.Equal(t, page.status, b.Visit(page.path), page.name)
		b.See(page.says)
		b.NotSee("an inner detail")
		b.Audit("error-" + page.name)
	}
	b.Click("Back to the overview")
	assert.Equal(t, "/", b.Path())
}
