package audit_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
)

func TestListFiltersAndPages(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	db.MustExec(`INSERT INTO audit_log (at, actor, action, subject, detail) VALUES
		('2026-01-01Z', 'a@example.com', 'source.pause', 'one', '100% sure?'),
		('2026-01-02Z', 'b@example.com', 'source.resume', 'two', '100 times'),
		('2026-01-03Z', 'a@example.com', 'user.create', 'three', 'Admin')`)
	for parameters, want := range map[string][]string{
		"":                              {"three", "two", "one"},
		"q=100%25":                      {"one"},
		"q=ADMIN":                       {"three"},
		"q=%00":                         nil,
		"actor=A@example.com":           {"three", "one"},
		"action=source":                 {"two", "one"},
		"action=source.pause":           {"one"},
		"subject=two":                   {"two"},
		"from=2026-01-02&to=2026-01-03": {"two"},
	} {
		values, err := url.ParseQuery(parameters)
		require.NoError(t, err)
		filter := audit.ParseFilter(query.NewReader(values))
		var subjects []string
		for page, more := query.First(2), true; more; more = page.Cursor != "" {
			list, err := audit.List(t.Context(), db, filter, page)
			require.NoError(t, err)
			for _, row := range list.Rows {
				subjects = append(subjects, row.Subject)
			}
			page.Cursor = list.Next
		}
		assert.Equal(t, want, subjects, parameters)
	}
}
