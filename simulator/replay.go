package simulator

import (
	"context"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/drawing"
	"github.com/tidemark/tidemark/simulator/internal/judge"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/tally"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
)

// Replay runs a recording through the real operator and watermark on a virtual clock. It compares
// the results with the true results, which are those of the same job with no event dropped. If emit
// is not nil, it receives each result of the replay.
//
// Replay costs two runs of the job. It holds in memory the unexpired windows, the windows that a
// later event in the recording belongs to, and with slicer.Dedupe every id. If keys are evicted by
// the clock, it holds every window's results until the end.
func Replay[K comparable, V, R any](ctx context.Context, rec *Recording[K, V], fn aggregate.Function[V, R], cfg Config, emit func(slicer.Result[K, R])) (*Summary[K, R], error) {
	r, err := newReplay(ctx, rec, fn, cfg, emit)
	if err != nil {
		return nil, err
	}
	return r.play()
}

func newReplay[K comparable, V, R any](ctx context.Context, rec *Recording[K, V], fn aggregate.Function[V, R], cfg Config, emit func(slicer.Result[K, R])) (*replay[K, V, R], error) {
	s, cfg, err := studyOf(ctx, fn, cfg)
	if err != nil {
		return nil, err
	}
	rec = rec.under(cfg)
	r := &replay[K, V, R]{
		rec: rec, study: s, cfg: cfg, emit: emit, blame: blame{latest: make([]drops, rec.tape.Lanes())},
		keys:  make([]keyTally, len(rec.keys)),
		worst: tally.Podium[WrongWindow[K, R]]{Size: listed},
	}
	r.judge = judge.New(s.Rules.Series, errorBetween[R], r.ruled)
	if r.player, err = play.NewPlayer(s, rec.tape, judge.WithCount(s, fn), s.Operator, s.Watermark, true, cfg.AlertAfter); err != nil {
		return nil, err
	}
	rule, order := r.judge.Rule, rec.survey().Shared
	if cfg.Watermark.PerKey {
		rule, order = r.judge.Await, rec.survey().PerKey
	}
	if r.truth, err = play.NewTruth(s, rec.tape, judge.WithCount(s, fn), rule); err != nil {
		return nil, err
	}
	r.sketch = drawing.NewSketch(order.Disorder, rec.tape.Arrivals, func(key uint32) string { return keyText(rec.keys[key]) })
	r.player.Decided, r.player.Emit, r.player.Alerted, r.player.Pace = r.decided, r.emitted, r.alerted, cfg.Pace
	r.player.Played = func(t *tape.Tape[V], first int) {
		r.truth.Add(t, first)
		r.catchUp()
	}
	return r, nil
}

func (r *replay[K, V, R]) play() (*Summary[K, R], error) {
	if err := r.player.Feed(); err != nil {
		return nil, err
	}
	if err := r.drain(); err != nil {
		return nil, err
	}
	summary := r.summary()
	return summary, r.rec.tape.Err()
}

// listed is the maximum length of the lists in a summary.
const listed = 5

type replay[K comparable, V, R any] struct {
	rec      *Recording[K, V]
	study    *play.Study[V]
	emit     func(slicer.Result[K, R])
	player   *play.Player[V, judge.Counted[R]]
	truth    *play.Truth[V, judge.Counted[R]]
	judge    *judge.Judge[R]
	cfg      Config
	sketch   *drawing.Sketch
	keys     []keyTally
	worst    tally.Podium[WrongWindow[K, R]]
	rejected rejection
	blame    blame
	alerts   []Alert[K]
	returns  int64
}

type keyTally struct {
	events, late, dropped int32
	// alert is 1 + the index of the alert that the key's next event will end, or 0 if there is
	// none.
	alert  int32
	behind time.Duration
}

func (r *replay[K, V, R]) decided(d *play.Decision) {
	if r.sketch.Event(d); d.Outcome != slicer.Rejected {
		key := &r.keys[d.Key]
		if key.alert > 0 {
			r.alerts[key.alert-1].Until, key.alert = d.Arrival, 0
		}
		if d.Evicted {
			r.returns++
		}
		key.events++
		key.behind = max(key.behind, d.Behind)
		if d.Outcome == slicer.Late {
			key.late++
		} else if d.Dropped() {
			key.dropped++
			r.blame.add(r.rec.tape.Lane(&d.Entry), d.Mover)
		}
	} else if r.rejected.cause == nil {
		r.rejected = rejection{d.Line, d.Err}
	}
}

func (r *replay[K, V, R]) emitted(result slicer.Result[uint32, judge.Counted[R]]) {
	at := r.player.ClockOf(result.Key)
	if r.player.Ended {
		at = eventtime.MaxTime
	}
	r.judge.Hear(result, at)
	if r.emit != nil {
		r.emit(r.named(result))
	}
}

func (r *replay[K, V, R]) alerted(result slicer.Result[uint32, judge.Counted[R]]) {
	r.alerts = append(r.alerts, Alert[K]{Key: r.rec.keys[result.Key], Since: result.Start, At: result.End})
	if r.keys[result.Key].alert = int32(len(r.alerts)); r.emit != nil {
		r.emit(r.named(result))
	}
}

// named converts a result back to the job's own key and value types.
func (r *replay[K, V, R]) named(result slicer.Result[uint32, judge.Counted[R]]) slicer.Result[K, R] {
	return slicer.Result[K, R]{
		Key: r.rec.keys[result.Key], Window: result.Window, Index: result.Index, Start: result.Start, End: result.End,
		Seq: result.Seq, Kind: result.Kind, Value: result.Value.Value, Err: result.Err,
	}
}

// catchUp advances the true run over the windows that have expired in the replay. It stops 1 ns
// short, because a count window still accepts an event at exactly that time.
func (r *replay[K, V, R]) catchUp() {
	settled := r.player.Watermark.Add(-r.study.Operator.Lateness).Add(-1)
	if t := r.rec.tape; t.PerKey && r.study.EvictsAfter(t) == 0 {
		// Keys have no common watermark, so advance as far as the remaining events allow. Once a
		// window has all its events, the replay emits it at most once more.
		r.truth.Advance(eventtime.MaxTime)
	} else {
		settled = r.truth.Advance(settled)
	}
	if settled == eventtime.MaxTime {
		r.judge.End()
	}
	r.judge.Sweep(settled)
}

// drain flushes the replay. It first raises the watermark in steps, so that a job whose watermark
// has hardly moved does not hold all its results in memory at once. With a watermark for each key
// it flushes in one go, because every step would visit every key.
func (r *replay[K, V, R]) drain() error {
	for i, step := range slices.Sorted(slices.Values(r.rec.tape.Earliest)) {
		if err := r.study.Ctx.Err(); err != nil {
			return err
		}
		// Skip the first step. No window ends by then, and advancing would confirm the stream's
		// first timestamps too early.
		if i > 0 && !r.rec.tape.PerKey && step > r.player.Watermark && step != eventtime.MaxTime {
			r.player.Advance(step)
			r.catchUp()
		}
	}
	r.player.Advance(eventtime.MaxTime)
	r.catchUp()
	return nil
}

func (r *replay[K, V, R]) ruled(w *judge.Ruling[R]) {
	t := &w.Truth
	// Break ties, as between missing windows, by the number of events lost.
	if score := w.FinalError + 1e-13*float64(t.Value.Events-w.Final.Events); w.Wrong && r.worst.Admits(score) {
		r.worst.Offer(WrongWindow[K, R]{
			Key: r.rec.keys[t.Key], Window: t.Window, Start: t.Start, End: t.End, Missing: w.Missing,
			First: w.First.Value, Final: w.Final.Value, True: t.Value.Value, Error: w.FinalError,
		}, score)
	}
	if drawn := r.sketch.Window(judge.IDOf(*t), w.Wrong || w.First.Events != w.Final.Events); drawn != nil {
		numbers := func(c judge.Counted[R]) []*float64 { return r.sketch.Numbers(finiteFigures(c.Value)) }
		if drawn.True, drawn.Wrong = numbers(t.Value), w.Wrong; !w.Missing {
			drawn.First, drawn.Final = numbers(w.First), numbers(w.Final)
		}
	}
}

func (r *replay[K, V, R]) summary() *Summary[K, R] {
	j, stats := r.judge, r.player.Flow.Stats()
	var firstAhead int64
	if ahead := r.player.Ahead(); ahead.Len > 0 {
		firstAhead = r.rec.tape.At(ahead.First).Line
	}
	return &Summary[K, R]{
		Outcomes: stats.Outcomes, LatenessNeeded: lateness.CeilMillis(stats.LatenessNeeded),
		FarAhead: stats.FarAhead, FirstAheadLine: firstAhead,
		Windows: j.Windows, Missing: j.Missing, Extra: j.Extra,
		First: accuracyOf(&j.FirstErrors, &j.FirstWaits, j.Missing), Final: accuracyOf(&j.FinalErrors, &j.FinalWaits, j.Missing),
		Corrections: j.Corrections, Retractions: j.Retractions, Early: j.Early, Returns: r.returns, Alerts: r.alerts,
		PeakKeys: r.player.PeakKeys, PeakSlices: r.player.PeakSlices,
		Worst: r.worst.Items, Latest: r.latestKeys(),
		job: r.rec.setting(r.cfg), keys: len(r.keys), sketch: r.sketch, rejected: r.rejected,
		culprit: r.rec.culpritOf(r.blame.heaviest, stats),
	}
}

func (r *replay[K, V, R]) latestKeys() []LateKey[K] {
	var furthest time.Duration
	for _, key := range r.keys {
		furthest = max(furthest, key.behind)
	}
	latest := tally.Podium[LateKey[K]]{Size: listed}
	for number, key := range r.keys {
		if key.behind > 0 || key.late+key.dropped > 0 {
			tieBreak := key.behind.Seconds() / (2*furthest.Seconds() + 1) // below 1, so that the number of drops decides first
			latest.Offer(LateKey[K]{r.rec.keys[number], int64(key.events), int64(key.late), int64(key.dropped), key.behind}, float64(key.dropped)+tieBreak)
		}
	}
	return latest.Items
}
