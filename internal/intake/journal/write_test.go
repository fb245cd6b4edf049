package journal_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
)

func TestAPanicWhileEncodingReachesTheWriterAndSparesTheProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		staged := journal.Stage(journal.Group{Events: []*journal.Event{nil}})
		synctest.Wait()
		require.Panics(t, func() { _ = staged.Write(t.Context(), nil) })
	})
}
