package migrations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/readiness"
	"github.com/hookledger/hookledger/internal/intake/journal"
)

func TestTheFirstReleasesRefusalsAreFoundAndItsReviewsHold(t *testing.T) {
	release := openRelease(t)
	release.MustExec(`
		UPDATE deliveries SET reviewed_by = 'support@example.test', reviewed_at = now() WHERE outcome = 'conflict';
		INSERT INTO audit_log (actor, action, subject, detail) VALUES ('support@example.test', 'conflict.review', '', 'a typo of theirs');
		CREATE TEMP TABLE retry AS SELECT * FROM deliveries WHERE outcome = 'conflict';
		UPDATE retry SET id = left(id, -1) || 'z', reviewed_by = '', reviewed_at = NULL;
		INSERT INTO deliveries SELECT * FROM retry;
		UPDATE counters SET count = 2 WHERE outcome = 'conflict';
		UPDATE source_secrets SET created_at = now() WHERE source = 'demo-vonage'`)
	app := release.upgrade()

	for word, want := range map[string]int{"m-demo-malformed": 1, "+12025550143": 3} {
		claims, err := journal.Claims(t.Context(), app.DB, []string{word}, 10)
		require.NoError(t, err)
		require.Len(t, claims, want, word)
	}
	require.Equal(t, 2, app.Count("deliveries WHERE reviewed_at IS NOT NULL AND review_note = 'a typo of theirs'"))
	summaries, err := readiness.Summaries(t.Context(), app.DB, app.URL)
	require.NoError(t, err)
	require.True(t, summaries["demo-standard"].SecretProved)
	require.False(t, summaries["demo-vonage"].SecretProved)
}
