package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookledger/hookledger/internal/fault"
	"github.com/hookledger/hookledger/internal/intake"
)

const (
	// Nearly every webhook is under this size. Larger ones have a budget of their
	// own, so that a few of them, sent slowly, cannot shut the rest out.
	smallBodyBytes   = 64 << 10
	smallBudgetBytes = 16 << 20
	largeBudgetBytes = 16 << 20
	// 4 MiB in this time is about 2 Mbit/s, which every provider exceeds.
	bodyWithin = 15 * time.Second
)

var (
	errTooManyBytes = errors.New("too many request bytes are in flight; send it again")
	errBodyCutShort = errors.New("the body was cut short, or took over 15 seconds to arrive")
)

// bodyBudget bounds the bytes of webhook bodies in flight.
type bodyBudget struct{ small, large *semaphore.Weighted }

func newBodyBudget() *bodyBudget {
	return &bodyBudget{semaphore.NewWeighted(smallBudgetBytes), semaphore.NewWeighted(largeBudgetBytes)}
}

// read returns the body, which counts against the budget until release is called.
func (b *bodyBudget) read(w http.ResponseWriter, r *http.Request) (body []byte, release func(), err error) {
	tooLarge := func() error { return fault.TooLarge("the body is over the limit of 4 MiB") }
	var small, large int64
	release = func() {
		b.small.Release(small)
		b.large.Release(large)
	}
	if r.ContentLength > intake.MaxBodyBytes {
		return nil, release, tooLarge()
	}
	// One byte past the limit shows that a body of unstated length is over it.
	expected := int64(intake.MaxBodyBytes + 1)
	if r.ContentLength >= 0 {
		expected = r.ContentLength
	}
	if err := http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyWithin)); err != nil {
		return nil, release, err
	}

	var buffer bytes.Buffer
	take := func(budget *semaphore.Weighted, taken *int64, size int64) error {
		if !budget.TryAcquire(size) {
			return errTooManyBytes
		}
		*taken = size
		if r.ContentLength >= 0 {
			buffer.Grow(int(size) + bytes.MinRead)
		}
		if _, err := buffer.ReadFrom(io.LimitReader(r.Body, size)); err != nil {
			return errBodyCutShort
		}
		return nil
	}
	err = take(b.small, &small, min(expected, smallBodyBytes))
	if err == nil && buffer.Len() == smallBodyBytes && expected > smallBodyBytes {
		err = take(b.large, &large, expected-smallBodyBytes)
	}
	if err == nil && buffer.Len() > intake.MaxBodyBytes {
		err = tooLarge()
	}
	return buffer.Bytes(), release, err
}
