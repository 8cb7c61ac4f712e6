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

// Config describes the job to simulate. Only Operator.Windows is required.
type Config struct {
	// Operator configures the windows. Marker windows are not allowed, because a recording holds no
	// markers. The simulator never emits empty windows, so the only effect of a fill is to make
	// results final.
	Operator slicer.Config
	// Watermark configures the watermark. Settings that read the clock need a recording with
	// arrival times, except SourceIdle. With PerKey and arrival times, Operator.EvictAfter also
	// evicts keys by the clock.
	Watermark watermark.Config
	// AlertAfter is as in tidemark.Config, and needs arrival times. Only [Replay] uses it, because
	// alerts do not change any window.
	AlertAfter time.Duration

	// OneWatermark stops [Tune] from recommending a watermark for each key. Set it for a job that
	// cannot use PerKey, such as one that ends in tidemark.Top.
	OneWatermark bool

	// Zone is the time zone in which texts and reports show times. The default is UTC.
	Zone *time.Location
	// Progress, if set, is called periodically with the number of the current pass over the
	// recording, counting from 1, and the share of that pass that is done. Concurrent passes are
	// reported as if they ran one after another. Calls never overlap.
	Progress func(pass int, share float64)
	// Pace, if set, is called by [Replay] just before the virtual clock moves to the given time. It
	// may sleep, for example to replay at the original speed. It is never called for a job with
	// PerKey on a recording without arrival times, because the keys then have no common clock.
	Pace func(eventtime.Time)
}

// studyOf checks the job and starts a study of it. It also returns cfg as the study will run it.
func studyOf[V, R any](ctx context.Context, fn aggregate.Function[V, R], cfg Config) (*play.Study[V], Config, error) {
	s, err := play.NewStudy(ctx, fn, cfg.Operator, cfg.Watermark, cfg.Progress)
	if err != nil {
		return nil, cfg, err
	}
	cfg.Operator, cfg.Zone = s.Operator, cmp.Or(cfg.Zone, time.UTC)
	return s, cfg, nil
}
