package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// 4 MiB in this time is about 2 Mbit/s, which every provider exceeds.
const bodyWithin = 15 * time.Second

var (
	errTooManyBytes = errors.New("too many request bytes are in flight; send it again")
	errBodyCutShort = errors.New("the body was cut short, or took over 15 seconds to arrive")
)

// bodyBudget bounds the bytes of webhook bodies in flight, to 32 MiB. A body takes from each
// tier as it reaches it, so large bodies that are sent slowly cannot shut smaller ones out.
type bodyBudget []bodyTier

type bodyTier struct {
	endsAtBytes int64
	free        *semaphore.Weighted
}

func newBodyBudget() bodyBudget {
	return bodyBudget{
		// Nearly every webhook ends within the first.
		{4 << 10, semaphore.NewWeighted(8 << 20)},
		{64 << 10, semaphore.NewWeighted(4 << 20)},
		{512 << 10, semaphore.NewWeighted(5 << 20)},
		// One byte past the limit shows that a body of unstated length is over it.
		{intake.MaxBodyBytes + 1, semaphore.NewWeighted(15 << 20)},
	}
}

// read returns the body, which counts against the budget until release is called.
func (b bodyBudget) read(w http.ResponseWriter, r *http.Request) (body []byte, release func(), err error) {
	var taken []int64
	release = func() {
		for tier, size := range taken {
			b[tier].free.Release(size)
		}
	}
	tooLarge := func() error { return fault.TooLarge("the body is over the limit of 4 MiB") }
	if r.ContentLength > intake.MaxBodyBytes {
		return nil, release, tooLarge()
	}
	if err := http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyWithin)); err != nil {
		return nil, release, err
	}

	var buffer bytes.Buffer
	for _, tier := range b {
		end := tier.endsAtBytes
		if r.ContentLength >= 0 {
			end = min(end, r.ContentLength)
		}
		size := end - int64(buffer.Len())
		if !tier.free.TryAcquire(size) {
			return nil, release, errTooManyBytes
		}
		taken = append(taken, size)
		buffer.Grow(int(size) + bytes.MinRead)
		if _, err := buffer.ReadFrom(io.LimitReader(r.Body, size)); err != nil {
			return nil, release, errBodyCutShort
		}
		if int64(buffer.Len()) < tier.endsAtBytes {
			return buffer.Bytes(), release, nil
		}
	}
	return nil, release, tooLarge()
}
