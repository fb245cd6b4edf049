package destination

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLanesWaitOnlyWhileIntakeIsSaturated(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var saturated atomic.Bool
		shared := backpressure{saturated: saturated.Load}
		waited := func(requests int) time.Duration {
			began := time.Now()
			shared.wait(t.Context(), shared.charge(requests))
			return time.Since(began)
		}
		require.Zero(t, waited(saturatedRate))

		saturated.Store(true)
		require.Equal(t, time.Second, waited(saturatedRate))
		shared.charge(saturatedRate / 2)
		require.Equal(t, time.Second, waited(saturatedRate/2), "another lane has half of the rate")
		shared.charge(100 * saturatedRate)
		require.Zero(t, waited(0))
		require.Equal(t, longestYield, waited(1), "however much the others have sent")

		time.AfterFunc(yieldPoll/2, func() { saturated.Store(false) })
		require.Equal(t, yieldPoll, waited(saturatedRate))
	})
}
