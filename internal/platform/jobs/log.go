package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// Every queue polls several times a second, and would report an outage as often.
const repeatAfter = 30 * time.Second

// quietHandler makes River's routine lines debug lines, and spaces out repeats of its warnings.
type quietHandler struct {
	slog.Handler
	// A stop cancels the queries under way, and River reports each as an error.
	stopping <-chan struct{}
	// lastLogged holds a time.Time for each message.
	lastLogged *sync.Map
}

func quiet(log *slog.Logger, stopping <-chan struct{}) *slog.Logger {
	return slog.New(quietHandler{log.Handler(), stopping, &sync.Map{}})
}

func (h quietHandler) demoted(level slog.Level) slog.Level {
	select {
	case <-h.stopping:
	default:
		if level >= slog.LevelWarn {
			return level
		}
	}
	return slog.LevelDebug
}

func (h quietHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.Handler.Enabled(ctx, h.demoted(level))
}

func (h quietHandler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level = h.demoted(record.Level); record.Level >= slog.LevelWarn {
		logged, _ := h.lastLogged.Load(record.Message)
		if at, ok := logged.(time.Time); ok && record.Time.Sub(at) < repeatAfter {
			return nil
		}
		h.lastLogged.Store(record.Message, record.Time)
	}
	return h.Handler.Handle(ctx, record)
}

func (h quietHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return quietHandler{h.Handler.WithAttrs(attrs), h.stopping, h.lastLogged}
}

func (h quietHandler) WithGroup(name string) slog.Handler {
	return quietHandler{h.Handler.WithGroup(name), h.stopping, h.lastLogged}
}

// failureLog reports failed jobs, which River counts as routine.
type failureLog struct{ log *slog.Logger }

func (f failureLog) HandleError(ctx context.Context, job *rivertype.JobRow, err error) *river.ErrorHandlerResult {
	if !errors.Is(ctx.Err(), context.Canceled) {
		f.log.WarnContext(ctx, "a job failed", "kind", job.Kind, "args", string(job.EncodedArgs), "error", err)
	}
	return nil
}

func (f failureLog) HandlePanic(ctx context.Context, job *rivertype.JobRow, cause any, stack string) *river.ErrorHandlerResult {
	f.log.ErrorContext(ctx, "a job panicked", "kind", job.Kind, "args", string(job.EncodedArgs), "cause", cause, "stack", stack)
	return nil
}
