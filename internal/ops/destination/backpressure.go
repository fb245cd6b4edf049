package destination

import (
	"context"
	"sync"
	"time"
)

const (
	// While intake is saturated, all of a process's lanes together send this many a second.
	saturatedRate = 250
	// However many lanes share that rate, none waits longer than this between its requests.
	longestYield = 2 * time.Second
	// A notification that has been due for this long is no longer slowed, so constant load cannot delay it forever.
	yieldsFor = 5 * time.Minute
	// A waiting lane notices this soon that intake has room again.
	yieldPoll = 20 * time.Millisecond
)

// backpressure slows sending while webhooks queue for the processor: a provider that waits times out, and a notification does not.
// A lane pays after it has sent, so the first requests to a quiet destination never wait.
type backpressure struct {
	saturated func() bool
	mutex     sync.Mutex
	paidUntil time.Time
}

// charge returns the time before which a lane that has started so many requests starts no more.
func (c *backpressure) charge(requests int) time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if requests == 0 || !c.saturated() {
		return time.Time{}
	}
	owed := max(time.Until(c.paidUntil), 0) + time.Duration(requests)*time.Second/saturatedRate
	c.paidUntil = time.Now().Add(min(owed, longestYield))
	return c.paidUntil
}

// wait lasts until the time that charge gave, or until intake has room.
func (c *backpressure) wait(ctx context.Context, until time.Time) {
	for ctx.Err() == nil && time.Now().Before(until) && c.saturated() {
		time.Sleep(min(time.Until(until), yieldPoll))
	}
}
