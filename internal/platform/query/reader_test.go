package query_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func TestEverySpellingOfATimeGivesTheSameInstant(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"2026-01-05", "2026-01-05T00:00", "2026-01-05 00:00:00 UTC", "2026-01-05T00:00:00.000Z", "2026-01-05T02:00:00+02:00"} {
		reader := query.NewReader(url.Values{"from": {text}})
		require.Equal(t, time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC), reader.Window().From, text)
		require.NoError(t, reader.Done())
	}
}

func TestABadParameterIsAFaultOnItsField(t *testing.T) {
	t.Parallel()
	for text, field := range map[string]string{
		"from=yesterday": "from", "from=2026-02-30": "from", "to=9999-12-31T23:59:59-23:00": "to", "to=0001-01-01": "to",
		"from=2026-01-02&to=2026-01-01": "to", "limit=501": "limit", "limit=0": "limit", "limit=1&limit=2": "limit", "form=2026-01-01": "form",
	} {
		values, err := url.ParseQuery(text)
		require.NoError(t, err)
		reader := query.NewReader(values)
		reader.Window()
		reader.Page()
		require.Equal(t, field, fault.As(reader.Done()).Field, text)
	}
}
