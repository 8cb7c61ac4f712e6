package simulator

import (
	"context"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// Replay runs a recording through a real operator and watermark strategy, on a
// virtual clock, and compares the results with the truth: those of the same job
// with nothing dropped. It passes each result to emit, which may be nil.
//
// It costs a sort of the events and two runs of the job. Beside 4 bytes an
// event, it holds only the windows that have not expired, and under slicer.Dedupe every id.
func Replay[K comparable, V, R any](ctx context.Context, rec *Recording[K, V], fn aggregate.Function[V, R], cfg Config, emit func(slicer.Result[K, R])) (*Summary[K, R], error) {
	r, err := newReplay(ctx, rec, fn, cfg, emit)
	if err != nil {
		return nil, err
	}
	return r.play()
}

func newReplay[K comparable, V, R any](ctx context.Context, rec *Recording[K, V], fn aggregate.Function[V, R], cfg Config, emit func(slicer.Result[K, R])) (*replay[K, V, R], error) {
	s, err := newStudy(ctx, fn, cfg)
	if err != nil {
		return nil, err
	}
	r := &replay[K, V, R]{
		rec: rec, study: s, emit: emit,
		judge: judge[R]{open: map[windowID]history[R]{}, series: s.rules.Series},
		keys:  make([]keyTally, len(rec.keys)),
		worst: podium[WrongWindow[K, R]]{size: listed},
	}
	if r.player, err = newPlayer(s, rec.tape, withCount(s, fn), s.Operator, s.Watermark); err != nil {
		return nil, err
	}
	if r.truth, err = newTruth(s, rec.tape, withCount(s, fn), r.judge.rule); err != nil {
		return nil, err
	}
	r.sketch = newSketch(&rec.tape, func(key uint32) string { return keyText(rec.keys[key]) })
	r.player.decided, r.player.emit, r.player.pace, r.judge.ruled = r.decided, r.emitted, s.Pace, r.ruled
	return r, nil
}

func (r *replay[K, V, R]) play() (*Summary[K, R], error) {
	if err := r.player.feed(); err != nil {
		return nil, err
	}
	if err := r.drain(); err != nil {
		return nil, err
	}
	return r.summary(), nil
}

// listed is the length of a summary's lists.
const listed = 5

type replay[K comparable, V, R any] struct {
	rec      *Recording[K, V]
	study    *study[V]
	emit     func(slicer.Result[K, R])
	player   *player[V, counted[R]]
	truth    *truth[V, counted[R]]
	judge    judge[R]
	sketch   *sketch
	keys     []keyTally
	worst    podium[WrongWindow[K, R]]
	rejected rejection
	blame    blame
}

type keyTally struct {
	events, late, dropped int32
	behind                time.Duration
}

func (r *replay[K, V, R]) decided(d decision, e *entry[V]) {
	r.sketch.event(d, point{clock: r.player.clockOf(e), time: e.time, line: e.line, key: e.key})
	if d.outcome != slicer.Rejected {
		key := &r.keys[e.key]
		key.events++
		key.behind = max(key.behind, d.behind)
		if d.outcome == slicer.Late {
			key.late++
		} else if d.dropped() {
			key.dropped++
			r.blame.add(d.mover)
		}
	} else if r.rejected.cause == nil {
		r.rejected = rejection{e.line, d.err}
	}
	if d.position%64 == 0 {
		r.catchUp()
	}
}

func (r *replay[K, V, R]) emitted(result slicer.Result[uint32, counted[R]]) {
	at := r.player.clock
	if r.player.ended {
		at = eventtime.MaxTime
	}
	r.judge.hear(result, at)
	if r.emit != nil {
		r.emit(r.named(result))
	}
}

// named returns a result as the job itself gives it.
func (r *replay[K, V, R]) named(result slicer.Result[uint32, counted[R]]) slicer.Result[K, R] {
	return slicer.Result[K, R]{
		Key: r.rec.keys[result.Key], Window: result.Window, Index: result.Index, Start: result.Start, End: result.End,
		Seq: result.Seq, Kind: result.Kind, Value: result.Value.value, Err: result.Err,
	}
}

// catchUp takes the truth up to what the replay has expired. It stays 1 ns short,
// because a count window still takes an event at exactly that time.
func (r *replay[K, V, R]) catchUp() {
	settled := r.player.flow.Watermark().Add(-r.study.Operator.Lateness).Add(-1)
	r.truth.advance(settled)
	r.judge.sweep(settled)
}

// drain flushes. It first raises the watermark in steps, so that a job whose
// watermark has hardly moved does not put all of its results in memory at once.
func (r *replay[K, V, R]) drain() error {
	// Events that the guard still holds must meet the watermark as it stands.
	for byTime, i := r.truth.tape, r.truth.next; i < byTime.len && r.player.flow.Held() == 0; i += chunkSize {
		if err := r.study.ctx.Err(); err != nil {
			return err
		}
		r.player.flow.Advance(byTime.at(i).time)
		r.catchUp()
	}
	r.player.flow.Flush()
	r.catchUp()
	return nil
}

func (r *replay[K, V, R]) ruled(w *ruling[R]) {
	t := &w.truth
	// Among equal errors, as of missing windows, the one that lost more events is worse.
	if score := w.finalError + 1e-13*float64(t.Value.events-w.final.events); w.wrong && r.worst.admits(score) {
		r.worst.offer(WrongWindow[K, R]{
			Key: r.rec.keys[t.Key], Window: t.Window, Start: t.Start, End: t.End, Missing: w.missing,
			First: w.first.value, Final: w.final.value, True: t.Value.value, Error: w.finalError,
		}, score)
	}
	if drawn := r.sketch.windows.offer(idOf(*t), w.wrong || w.first.events != w.final.events); drawn != nil {
		numbers := func(c counted[R]) []*float64 { return r.sketch.windows.numbers(figuresOf(c.value)) }
		if drawn.True, drawn.Wrong = numbers(t.Value), w.wrong; !w.missing {
			drawn.First, drawn.Final = numbers(w.first), numbers(w.final)
		}
	}
}

func (r *replay[K, V, R]) summary() *Summary[K, R] {
	j, stats := &r.judge, r.player.flow.Stats()
	return &Summary[K, R]{
		Outcomes: stats.Outcomes, LatenessNeeded: roundUp(stats.LatenessNeeded),
		Windows: j.windows, Missing: j.missing, Extra: j.extra,
		First: j.accuracy(&j.firstErrors, &j.firstWaits), Final: j.accuracy(&j.finalErrors, &j.finalWaits),
		Corrections: j.corrections, Retractions: j.retractions,
		PeakKeys: r.player.peakKeys, PeakSlices: r.player.peakSlices,
		Worst: r.worst.items, Latest: r.latestKeys(),
		cfg: r.study.Config, keys: len(r.keys), arrivals: r.rec.tape.arrivals, sketch: r.sketch, rejected: r.rejected,
		culprit: culpritOf(r.rec, r.blame.heaviest, stats),
	}
}

func (r *replay[K, V, R]) latestKeys() []LateKey[K] {
	var furthest time.Duration
	for _, key := range r.keys {
		furthest = max(furthest, key.behind)
	}
	latest := podium[LateKey[K]]{size: listed}
	for number, key := range r.keys {
		if key.behind > 0 || key.late+key.dropped > 0 {
			tieBreak := key.behind.Seconds() / (2*furthest.Seconds() + 1) // less than one event
			latest.offer(LateKey[K]{r.rec.keys[number], int64(key.events), int64(key.late), int64(key.dropped), key.behind}, float64(key.dropped)+tieBreak)
		}
	}
	return latest.items
}
