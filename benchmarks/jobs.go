package benchmarks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"
	"weak"

	"golang.org/x/sys/cpu"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// userJob is a job as users write them: events that are structs, keys that are
// strings, and an advance after every event.
type userJob[R any] struct {
	source   source
	windows  []windowtypes.Definition
	function aggregate.Function[float64, R]
	weigh    func(R) int64 // for the tally
	byHand   way
	targets
}

// targets are in times of the hand-written code, but for shards, which are in times of two separate pipelines.
type targets struct{ add, pipeline, columns, shards float64 }

// geometry is the window of a job, in milliseconds.
type geometry struct{ size, slide, gap int64 }

// purchase is an event of such a job.
type purchase struct {
	user   string
	ms     int64
	amount float64 // a number of quarters, so that sums are exact in any order
}

func (p purchase) time() eventtime.Time { return eventtime.UnixMilli(p.ms) }

type summary struct {
	count            int64
	total, low, high float64
}

func (s summary) weight() int64 { return 4*s.count + int64(4*(s.total+s.low+s.high)) }

const jobDelay = 2 * time.Second

func (o Options) users(key func(int64, uint64) int32) source {
	s := o.standard()
	s.events, s.key, s.valueRange = o.size(5_000_000), key, 4000
	s.base = func(i int64) int64 { return 1_700_000_000_000 + i/20 }
	return s
}

// skewed picks among a million keys, and passing among users who come and go.
func skewed(_ int64, random uint64) int32 {
	return int32(math.Pow(1e6, float64(random>>11)*0x1p-53)) - 1
}
func passing(i int64, random uint64) int32 { return int32(i/20) + int32(random%20_000) }

func jobGroups(o Options) []Group {
	job := func(key func(int64, uint64) int32, t targets, shapes ...geometry) []Trial {
		j := userJob[summary]{source: o.users(key), function: summarize, weigh: summary.weight, byHand: eachByHand(shapes), targets: t}
		for _, s := range shapes {
			j.windows = append(j.windows, s.window())
		}
		return j.trials()
	}
	return []Group{
		{"tumbling-100-keys", job(among(100), targets{1.5, 1, 0.7, 0}, geometry{size: 1000, slide: 1000})},
		{"tumbling-10k-keys", job(among(10_000), targets{1.3, 0.75, 0.6, 0}, geometry{size: 10_000, slide: 10_000})},
		{"sliding-10k-keys", job(among(10_000), targets{0.04, 0.025, 0.015, 1.25}, geometry{size: 60_000, slide: 1000})},
		{"tumbling-million-keys", job(skewed, targets{1.2, 0.75, 0.6, 1.25}, geometry{size: 60_000, slide: 60_000})},
		{"sessions", job(passing, targets{1.5, 1, 0.9, 1.25}, geometry{gap: 3000})},
		{"mixed-windows", job(among(10_000), targets{1, 1, 1, 0}, geometry{size: 10_000, slide: 10_000}, geometry{size: 60_000, slide: 10_000}, geometry{gap: 3000})},
	}
}

func (j userJob[R]) purchases() []purchase {
	all := make([]purchase, j.source.events)
	for i := range all {
		key, ms, value := j.source.next(int64(i))
		all[i] = purchase{fmt.Sprintf("user-%07d", key), ms, float64(value) / 4} // its own bytes, as from a decoder
	}
	return all
}

// way is one way to compute a job. What it does before it returns is not timed.
type way func(events []purchase, into *Tally) (work func() error)

// trialMaker makes trials that share the job's events, which are too large to keep between groups.
type trialMaker struct {
	generate func() []purchase
	shared   weak.Pointer[[]purchase]
}

func (m *trialMaker) events() *[]purchase {
	events := m.shared.Value()
	if events == nil {
		events = new(m.generate())
		m.shared = weak.Make(events)
	}
	return events
}

// checkedBy returns what makes the trials whose results must be those of some plain code.
func (m *trialMaker) checkedBy(plain way) func(name string, compute way) Trial {
	var want Tally
	var wanted sync.Once
	return func(name string, compute way) Trial {
		return Trial{Name: name, Per: "event", Prepare: func() (Run, error) {
			events := m.events()
			wanted.Do(func() { _ = plain(*events, &want)() })
			return func(watch *Watch) (sample Sample, err error) {
				work := compute(*events, &sample.Tally)
				watch.measure(func() { err = work() })
				sample.Units = int64(len(*events))
				return sample, errors.Join(err, sample.Tally.check(want))
			}, nil
		}}
	}
}

func (j userJob[R]) trials() []Trial {
	trial := (&trialMaker{generate: j.purchases}).checkedBy(j.byHand)
	return []Trial{
		trial("hand", j.byHand),
		trial("Add", j.byAdd).against("hand", j.add),
		trial("Pipeline", j.inShards(1)).against("hand", j.pipeline),
		trial("Push", j.byPush).against("hand", j.pipeline),
		trial("AddColumns", j.byColumns).against("hand", j.columns),
		trial("halves", j.inHalves),
		trial("2-shards", j.inShards(2)).against("halves", j.shards),
	}
}

func (s geometry) window() windowtypes.Definition {
	const ms = time.Millisecond
	if s.gap > 0 {
		return windowtypes.Session(time.Duration(s.gap) * ms)
	}
	return windowtypes.Sliding(time.Duration(s.size)*ms, time.Duration(s.slide)*ms)
}

var summarize = aggregate.All(
	aggregate.Into(aggregate.Count[float64](), func(s *summary, n int64) { s.count = n }),
	aggregate.Into(aggregate.Sum[float64](), func(s *summary, sum float64) { s.total = sum }),
	aggregate.Into(aggregate.Min[float64](), func(s *summary, least float64) { s.low = least }),
	aggregate.Into(aggregate.Max[float64](), func(s *summary, most float64) { s.high = most }),
)

func (j userJob[R]) byAdd(events []purchase, into *Tally) func() error {
	return func() error {
		op, err := slicer.New[string](j.function, slicer.Config{Windows: j.windows})
		if err != nil {
			return err
		}
		emit, newest := func(r slicer.Result[string, R]) { into.add(j.weigh(r.Value)) }, eventtime.MinTime
		for _, e := range events {
			_, _ = op.Add(e.user, e.time(), e.amount) // the tally shows any loss
			newest = max(newest, e.time())
			op.Advance(newest-eventtime.Time(jobDelay), emit)
		}
		op.Flush(emit)
		return nil
	}
}

// byColumns has its events as columns already, and advances after each 1,024, by the last few times.
func (j userJob[R]) byColumns(events []purchase, into *Tally) func() error {
	const batch = 1024
	users, times, amounts := make([]string, len(events)), make([]eventtime.Time, len(events)), make([]float64, len(events))
	for i, e := range events {
		users[i], times[i], amounts[i] = e.user, e.time(), e.amount
	}
	return func() error {
		op, err := slicer.New[string](j.function, slicer.Config{Windows: j.windows})
		emit := func(r slicer.Result[string, R]) { into.add(j.weigh(r.Value)) }
		for lo := 0; lo < len(events) && err == nil; lo += batch {
			hi := min(lo+batch, len(events))
			_, err = op.AddColumns(users[lo:hi], times[lo:hi], amounts[lo:hi])
			op.Advance(slices.Max(times[max(lo, hi-16):hi])-eventtime.Time(jobDelay), emit)
		}
		if err == nil {
			op.Flush(emit)
		}
		return err
	}
}

func (j userJob[R]) newPipeline(shards int) (*tidemark.Pipeline[purchase, string, R], error) {
	return tidemark.New(purchase.time, func(e purchase) string { return e.user }, func(e purchase) float64 { return e.amount },
		j.function, tidemark.Config{Windows: j.windows, Shards: shards, Watermark: watermark.Config{Strategy: watermark.Bounded(jobDelay)}})
}

func (j userJob[R]) sink(into *Tally) func(slicer.Result[string, R]) error {
	weigh := j.weigh
	return func(r slicer.Result[string, R]) error {
		into.add(weigh(r.Value))
		return nil
	}
}

func (j userJob[R]) inShards(shards int) way {
	return func(events []purchase, into *Tally) func() error {
		return func() error {
			p, err := j.newPipeline(shards)
			if err != nil {
				return err
			}
			return p.Run(context.Background(), tidemark.FromSeq(slices.Values(events)), j.sink(into))
		}
	}
}

// inHalves is the best that two shards could do: two pipelines side by side, whose events are split already.
func (j userJob[R]) inHalves(events []purchase, into *Tally) func() error {
	var halves [2][]purchase
	for _, e := range events {
		half := e.user[len(e.user)-1] % 2
		halves[half] = append(halves[half], e)
	}
	return func() error {
		var running sync.WaitGroup
		var errs [2]error
		var tallies [2]struct {
			Tally
			_ cpu.CacheLinePad
		}
		for i, half := range halves {
			running.Go(func() { errs[i] = j.inShards(1)(half, &tallies[i].Tally)() })
		}
		running.Wait()
		*into = Tally{tallies[0].Results + tallies[1].Results, tallies[0].Sum + tallies[1].Sum}
		return errors.Join(errs[:]...)
	}
}

// byPush pushes batches of 1,024 from one goroutine.
func (j userJob[R]) byPush(events []purchase, into *Tally) func() error {
	return func() error {
		ctx := context.Background()
		p, err := j.newPipeline(1)
		if err != nil {
			return err
		}
		svc, err := p.Serve(ctx, j.sink(into))
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(events, 1024) {
			if err := svc.Push(ctx, batch...); err != nil {
				return err
			}
		}
		return svc.Finish(ctx)
	}
}
