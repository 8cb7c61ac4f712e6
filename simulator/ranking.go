package simulator

import (
	"context"
	"maps"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/simulator/internal/judge"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// ReplayTop is [Replay] for a job that ends in tidemark.Top, with the same n and compare. The
// summary counts that stage's rows as its windows, and its Ranking tells how late data changed
// their order.
//
// compare should break all ties. Otherwise a ranking can differ from the true one merely because of
// the order of arrival.
func ReplayTop[K comparable, V, R any](
	ctx context.Context, rec *Recording[K, V], fn aggregate.Function[V, R], cfg Config,
	n int, compare func(a, b slicer.Result[K, R]) int, emit func(slicer.Result[K, R]),
) (*Summary[K, R], error) {
	r, err := newReplay(ctx, rec, fn, cfg, emit)
	if err != nil {
		return nil, err
	}
	ranker := &ranker[K, R]{Ranking: Ranking[K]{N: n}, keys: rec.keys, open: map[judge.WindowID]*standings[R]{}}
	if compare != nil {
		ranker.compare = func(a, b rankedRow[R]) int { return compare(r.named(a), r.named(b)) }
	}
	rows := stage.RowsOf(r.study.Operator, column.Ref[V, R](play.Unfilled(fn))).Timed(cfg.Watermark.PerKey, flow.Pacing{AlertAfter: cfg.AlertAfter})
	played, err := newTop(rows, n, ranker.compare, func(row rankedRow[R]) {
		ranker.hear(row)
		r.emitted(row)
	})
	if err != nil {
		return nil, err
	}
	rows.Lateness, rows.Limits = 0, slicer.Limits{}
	truth, err := newTop(rows, n, ranker.compare, func(row rankedRow[R]) {
		ranker.hearTruth(row)
		r.judge.Rule(row)
	})
	if err != nil {
		return nil, err
	}
	r.player.Emit, r.player.Advanced, r.truth.Emit, r.truth.Advanced = played.take, played.advance, truth.take, truth.advance
	summary, err := r.play()
	if err == nil {
		ranker.rule()
		summary.Ranking = &ranker.Ranking
	}
	return summary, err
}

// top adapts the top stage to rows that are pushed to it. Its output is never full.
type top[R any] struct {
	stage stage.Stage[uint32, uint32, judge.Counted[R], judge.Counted[R]]
	out   changelog.Ready[uint32, judge.Counted[R]]
	emit  func(rankedRow[R])
}

func newTop[R any](rows stage.Rows, n int, compare func(a, b rankedRow[R]) int, emit func(rankedRow[R])) (t *top[R], err error) {
	t = &top[R]{out: changelog.Ready[uint32, judge.Counted[R]]{Windows: rows.Windows}, emit: emit}
	t.stage, err = stage.Top(n, compare)(rows, &t.out)
	return t, err
}

func (t *top[R]) take(row rankedRow[R]) { _ = t.stage.Take(row) }

func (t *top[R]) advance(w eventtime.Time) {
	_ = t.stage.Advance(w)
	t.out.Drain(t.emit, nil)
	t.out.Reset()
}

// Ranking tells how often the top N of a window differed from the true top N, either in its keys or
// in their order.
type Ranking[K comparable] struct {
	N int
	// Windows is the number of true rankings. FirstWrong counts those that were wrong or missing
	// when their window completed. FinalWrong counts those that were wrong or missing at the end.
	Windows, FirstWrong, FinalWrong int64
	// Wrong holds the first five rankings that ended wrong.
	Wrong []WrongRanking[K]
}

// WrongRanking lists one window's keys, greatest first, as they were first ranked, as they ended,
// and as they should have been.
type WrongRanking[K comparable] struct {
	Window             windowtypes.Definition
	Start, End         eventtime.Time
	First, Final, True []K
}

type rankedRow[R any] = slicer.Result[uint32, judge.Counted[R]]

// standings holds the rows that the replay has emitted for one window.
type standings[R any] struct {
	first []uint32
	rows  map[uint32]rankedRow[R]
}

// ranker holds each of the replay's rankings until the true ranking is known.
type ranker[K comparable, R any] struct {
	Ranking[K]
	keys    []K
	compare func(a, b rankedRow[R]) int
	open    map[judge.WindowID]*standings[R]
	truth   []rankedRow[R] // the true rows of the current window
}

func windowOf[R any](row rankedRow[R]) judge.WindowID {
	return judge.WindowID{Start: row.Start, End: row.End, Index: int32(row.Index)}
}

func (r *ranker[K, R]) hear(row rankedRow[R]) {
	s := r.open[windowOf(row)]
	if s == nil {
		s = &standings[R]{rows: map[uint32]rankedRow[R]{}}
		r.open[windowOf(row)] = s
	}
	if row.Kind == slicer.Retract || row.Err != nil {
		delete(s.rows, row.Key)
	} else if s.rows[row.Key] = row; row.Kind == slicer.Complete {
		s.first = append(s.first, row.Key)
	}
}

func (r *ranker[K, R]) hearTruth(row rankedRow[R]) {
	if len(r.truth) > 0 && windowOf(row) != windowOf(r.truth[0]) {
		r.rule()
	}
	if row.Err == nil {
		r.truth = append(r.truth, row)
	}
}

// rule compares the replay's ranking with the true one, once all of a window's true rows are in.
func (r *ranker[K, R]) rule() {
	if len(r.truth) == 0 {
		return
	}
	window := r.truth[0]
	var first, final, truth []uint32
	for _, row := range r.truth {
		truth = append(truth, row.Key)
	}
	if s := r.open[windowOf(window)]; s != nil {
		first, final = s.first, r.finalOrder(s, truth)
	}
	delete(r.open, windowOf(window))
	if r.Windows, r.truth = r.Windows+1, r.truth[:0]; !slices.Equal(first, truth) {
		r.FirstWrong++
	}
	if slices.Equal(final, truth) {
		return
	}
	if r.FinalWrong++; len(r.Wrong) < listed {
		r.Wrong = append(r.Wrong, WrongRanking[K]{window.Window, window.Start, window.End, r.keysOf(first), r.keysOf(final), r.keysOf(truth)})
	}
}

// finalOrder returns the replay's final ranking, with tied rows in their true order.
func (r *ranker[K, R]) finalOrder(s *standings[R], truth []uint32) []uint32 {
	order := slices.Concat(truth, slices.Sorted(maps.Keys(s.rows)))
	seen := make(map[uint32]bool, len(s.rows))
	order = slices.DeleteFunc(order, func(key uint32) bool {
		_, stands := s.rows[key]
		again := seen[key]
		seen[key] = true
		return again || !stands
	})
	slices.SortStableFunc(order, func(a, b uint32) int { return r.compare(s.rows[b], s.rows[a]) })
	return order
}

func (r *ranker[K, R]) keysOf(numbers []uint32) []K {
	keys := make([]K, len(numbers))
	for i, number := range numbers {
		keys[i] = r.keys[number]
	}
	return keys
}
