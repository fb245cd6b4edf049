package intake

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func submissionOf(t *testing.T, owner ident.Account, events, bytes int) *submission {
	arrivals, request := make([]*arrival, events), &journal.Request{Body: make([]byte, bytes)}
	for i := range arrivals {
		id := ident.New[ident.Event]().String()
		arrivals[i] = newArrival("hooks", "hooks", event.OriginProvider, now()).withEvent(id, &event.Facts{Account: owner, Message: &event.Message{ID: id}})
		arrivals[i].request = request
	}
	return newSubmission(t.Context(), arrivals)
}

func TestLiveGroupsGoFirstButStarveNoStep(t *testing.T) {
	t.Parallel()
	c := newCommitter(nil, nil, nil)
	c.background <- []*submission{{background: true}}
	for range 6 {
		c.live <- submissionOf(t, "acme", 1, maxGroupBytes)
	}
	var order []string
	for passed := 0; len(c.live)+len(c.background) > 0; {
		var group []*submission
		group, passed = c.next(t.Context(), passed)
		order = append(order, map[bool]string{false: "live", true: "step"}[group[0].background])
	}
	require.Equal(t, "live live live live step live live", strings.Join(order, " "))
}

func TestAFullLockQueueRefusesItsOldest(t *testing.T) {
	t.Parallel()
	for name, each := range map[string]struct{ events, bytes, fit int }{
		"requests": {1, 1, maxQueuedSubmissions}, "events": {1000, 1, 10}, "bytes": {1, MaxBodyBytes, 2},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLockQueue()
			var all []*submission
			for n := range each.fit + 1 {
				owner := ident.Account("account-" + strconv.Itoa(n))
				all = append(all, submissionOf(t, owner, each.events, each.bytes))
				require.Empty(t, l.divert(all[n:], keyAccounts{owner.String(): {owner}}))
			}
			require.Len(t, l.waiters, each.fit)
			require.ErrorIs(t, all[0].err, ErrUnavailable)
			require.NoError(t, all[1].err)
			require.Len(t, l.divert([]*submission{submissionOf(t, "free", 1, 1)}, nil), 1)
		})
	}
}
