package api

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/value/fault"
)

const (
	// 4 MiB in this time is about 2 Mbit/s, which every provider exceeds.
	bodyWithin = 15 * time.Second
	// Nearly every webhook is one piece. A stalled one holds no more than this beyond what it has sent.
	pieceBytes = 4 << 10
)

var (
	errTooManyBytes = errors.New("too many request bytes are in flight; send it again")
	errBodyCutShort = errors.New("the body was cut short, or took over 15 seconds to arrive")
	errBodyTooLarge = fault.TooLarge("the body is over the limit of 4 MiB")
)

// bodyBudget bounds the bytes of webhook bodies in flight, which count as they arrive.
type bodyBudget struct{ inFlight atomic.Int64 }

// ceilingFor is lower for a larger body, so that large ones which are sent slowly cannot shut smaller ones out.
func ceilingFor(bodyBytes int64) int64 {
	switch {
	case bodyBytes <= pieceBytes:
		return 32 << 20
	case bodyBytes <= 64<<10:
		return 24 << 20
	case bodyBytes <= 512<<10:
		return 20 << 20
	}
	return 16 << 20
}

// read returns the body, whose length counts against the budget until it is released.
func (b *bodyBudget) read(w http.ResponseWriter, r *http.Request) (body []byte, err error) {
	if r.ContentLength > intake.MaxBodyBytes {
		return nil, errBodyTooLarge
	}
	if err := http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyWithin)); err != nil {
		return nil, err
	}
	var pieces [][]byte
	var arrived int64
	for ended := false; !ended && err == nil; {
		var piece []byte
		piece, ended, err = nextPiece(r, arrived)
		pieces, arrived = append(pieces, piece), arrived+int64(len(piece))
		if inFlight := b.inFlight.Add(int64(len(piece))); arrived > intake.MaxBodyBytes {
			err = errBodyTooLarge
		} else if inFlight > ceilingFor(arrived) {
			err = errTooManyBytes
		}
	}
	switch {
	case err != nil:
		b.inFlight.Add(-arrived)
		return nil, err
	case len(pieces) == 1:
		return pieces[0], nil
	}
	return slices.Concat(pieces...), nil
}

func (b *bodyBudget) release(body []byte) { b.inFlight.Add(-int64(len(body))) }

func nextPiece(r *http.Request, arrived int64) (piece []byte, ended bool, err error) {
	size := int64(pieceBytes)
	if r.ContentLength >= 0 {
		size = min(size, r.ContentLength-arrived)
	}
	// io.ReadFull returns the same error for a body that ends and one that is cut short.
	for piece = make([]byte, 0, size); len(piece) < cap(piece) && err == nil; {
		var count int
		count, err = r.Body.Read(piece[len(piece):cap(piece)])
		piece = piece[:len(piece)+count]
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, true, errBodyCutShort
	}
	return piece, err != nil || arrived+size == r.ContentLength, nil
}
