package live

import (
	"context"
	"log/slog"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
)

// logEvery is the minimum time between two warnings.
const logEvery = time.Minute

// dropLog logs a warning about dropped and rejected events, for a job with no OnDropped handler.
type dropLog struct {
	// These cover the events since the last warning.
	dropped, rejected int64
	behind            time.Duration // the most that a dropped one was behind the watermark
	cause             error         // of the last rejection

	logged   bool
	loggedAt time.Time
}

func (l *dropLog) add(fault flow.Fault, behind time.Duration) {
	if fault.Outcome == slicer.Rejected {
		l.rejected, l.cause = l.rejected+1, fault.Err
	} else {
		l.dropped, l.behind = l.dropped+1, max(l.behind, behind)
	}
}

// flush logs a warning if there are new events to report and logEvery has passed.
func (l *dropLog) flush(clock eventtime.Clock) {
	if l.dropped+l.rejected == 0 {
		return
	}
	now := clock.Now()
	if l.logged && now.Sub(l.loggedAt).Abs() < logEvery {
		return
	}
	var details []slog.Attr
	if l.dropped > 0 {
		details = append(details, slog.Int64("dropped", l.dropped), slog.String("most_behind_watermark", eventtime.FormatDuration(l.behind)))
	}
	if l.rejected > 0 {
		details = append(details, slog.Int64("rejected", l.rejected), slog.Any("last_error", l.cause))
	}
	slog.LogAttrs(context.Background(), slog.LevelWarn, "tidemark: events are missing from the results; tidemark.OnDropped receives each of them", details...)
	*l = dropLog{logged: true, loggedAt: now}
}
