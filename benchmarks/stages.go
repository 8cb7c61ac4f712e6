package benchmarks

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type (
	totals    = tidemark.Pipeline[purchase, string, summary]
	totalsRow = slicer.Result[string, summary]
)

// stagedJob is a job with its watermark so far behind, and the lateness that then keeps every event.
type stagedJob struct {
	shape geometry
	delay time.Duration
}

const topSize = 10

func stageGroups(o Options) []Group {
	events := userJob[summary]{source: o.users(among(10_000))}.purchases
	sliding, tumbling := geometry{size: 60_000, slide: 1000}, geometry{size: 10_000, slide: 10_000}
	return []Group{
		{"stages-sliding", stagedJob{sliding, jobDelay}.trials(&trialMaker{generate: events}, 4.0/3)},
		{"stages-corrected", stagedJob{tumbling, 0}.trials(&trialMaker{generate: events}, 0)},
	}
}

func (j stagedJob) trials(maker *trialMaker, topTarget float64) []Trial {
	alone := func(p *totals) (*totals, error) { return p, nil }
	top := func(p *totals) (*totals, error) { return tidemark.Top(p, topSize, byTotal) }
	rollup := func(p *totals) (*totals, error) {
		return tidemark.Rollup(p, regionOf, aggregate.Over(func(s summary) float64 { return s.total }, summarize), windowtypes.Tumbling(j.slide()))
	}
	return []Trial{
		maker.checkedBy(j.bySorting(func(rows []totalsRow) []totalsRow { return rows }))("Pipeline", j.then(alone)),
		maker.checkedBy(j.bySorting(greatest))("Top", j.then(top)).against("Pipeline", topTarget),
		maker.checkedBy(j.bySorting(regions))("Rollup", j.then(rollup)).against("Pipeline", 0),
	}
}

func (j stagedJob) slide() time.Duration { return time.Duration(j.shape.slide) * time.Millisecond }

func byTotal(a, b totalsRow) int {
	if a.Value.total != b.Value.total {
		return cmp.Compare(a.Value.total, b.Value.total)
	}
	return cmp.Compare(b.Key, a.Key)
}

func regionOf(user string) string { return user[len(user)-2:] }

func greatest(rows []totalsRow) []totalsRow {
	slices.SortFunc(rows, byTotal)
	return rows[max(len(rows)-topSize, 0):]
}

func regions(rows []totalsRow) (merged []totalsRow) {
	byRegion := map[string][]float64{}
	for _, r := range rows {
		byRegion[regionOf(r.Key)] = append(byRegion[regionOf(r.Key)], r.Value.total)
	}
	for _, amounts := range byRegion {
		s := summary{count: int64(len(amounts)), low: slices.Min(amounts), high: slices.Max(amounts)}
		for _, amount := range amounts {
			s.total += amount
		}
		merged = append(merged, totalsRow{Value: s})
	}
	return merged
}

func (j stagedJob) run(events []purchase, delay time.Duration, attach func(*totals) (*totals, error), emit func(totalsRow)) error {
	p, err := tidemark.New(purchase.time, func(e purchase) string { return e.user }, func(e purchase) float64 { return e.amount }, summarize, tidemark.Config{
		Windows: []windowtypes.Definition{j.shape.window()}, Watermark: watermark.Config{Strategy: watermark.Bounded(delay)}, Lateness: jobDelay - delay,
	})
	if err == nil {
		p, err = attach(p)
	}
	if err != nil {
		return err
	}
	return p.Run(context.Background(), tidemark.FromSeq(slices.Values(events)), func(r totalsRow) error {
		emit(r)
		return r.Err
	})
}

// then tallies the table that is left of a changelog. Corrections come within the lateness, and so are of the last window to complete.
func (j stagedJob) then(attach func(*totals) (*totals, error)) way {
	return func(events []purchase, into *Tally) func() error {
		standing, end := map[string]int64{}, eventtime.MinTime
		revise := func(r totalsRow) {
			if r.End != end {
				clear(standing)
			}
			if old, stands := standing[r.Key]; stands {
				into.Results, into.Sum = into.Results-1, into.Sum-old
			}
			if end = r.End; r.Kind == slicer.Retract {
				delete(standing, r.Key)
			} else {
				standing[r.Key] = r.Value.weight()
				into.add(r.Value.weight())
			}
		}
		if j.delay == jobDelay {
			revise = func(r totalsRow) { into.add(r.Value.weight()) }
		}
		return func() error { return j.run(events, j.delay, attach, revise) }
	}
}

// bySorting gives the results to expect: plain code on all final rows of each window.
func (j stagedJob) bySorting(reduce func([]totalsRow) []totalsRow) way {
	return func(events []purchase, into *Tally) func() error {
		var rows []totalsRow
		finish := func() {
			for _, r := range reduce(rows) {
				into.add(r.Value.weight())
			}
			rows = rows[:0]
		}
		return func() error {
			defer finish()
			return j.run(events, jobDelay, func(p *totals) (*totals, error) { return p, nil }, func(r totalsRow) {
				if len(rows) > 0 && rows[0].End != r.End {
					finish()
				}
				rows = append(rows, r)
			})
		}
	}
}
