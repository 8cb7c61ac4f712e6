package simulator

import (
	"cmp"
	"context"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Config describes the job to try. Only Operator.Windows is required.
type Config struct {
	// Operator's windows may be of any kind but marker windows, as a recording
	// holds no markers. Empty windows are never emitted, so a fill only makes results final.
	Operator slicer.Config
	// Watermark's settings that read the clock need arrival times, but for SourceIdle.
	// With PerKey, Operator.EvictAfter also ends a key by the clock, if there are arrival times.
	Watermark watermark.Config
	// AlertAfter is as in tidemark.Config, and needs arrival times. It changes no window, so only [Replay] reads it.
	AlertAfter time.Duration

	// OneWatermark keeps [Tune] from advising a watermark for each key, for a job that cannot have one, such as one with a top.
	OneWatermark bool

	// Zone is that of the times in texts and reports. The default is UTC.
	Zone *time.Location
	// Progress is called now and then with the number of the pass over the recording, from 1, and the share of it
	// that is done. Passes that run side by side count as one after the other, and no two calls overlap.
	Progress func(pass int, share float64)
	// Pace is called by [Replay] before its virtual clock moves on to a time.
	// It may sleep. Keys that have their own watermarks and no arrival times share no clock, so then it is never called.
	Pace func(eventtime.Time)
}

// studyOf also returns cfg as the study runs it.
func studyOf[V, R any](ctx context.Context, fn aggregate.Function[V, R], cfg Config) (*play.Study[V], Config, error) {
	s, err := play.NewStudy(ctx, fn, cfg.Operator, cfg.Watermark, cfg.Progress)
	if err != nil {
		return nil, cfg, err
	}
	cfg.Operator, cfg.Zone = s.Operator, cmp.Or(cfg.Zone, time.UTC)
	return s, cfg, nil
}
