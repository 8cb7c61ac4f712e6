package flow_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type (
	wholeConfig = flow.Config[int, int64, int64, int]
	wholeFlow   = flow.Flow[int, int64, int64, int]
)

type row struct {
	role       flow.Role
	key, tag   int
	at         eventtime.Time
	value      int64
	source     string
	zone       *time.Location
	punctuates bool // it carries a watermark a little behind its time
}

// act is some rows, then a tick unless the pause is 0, and then a change of the job if there is one.
type act struct {
	rows   []row
	pause  time.Duration
	change func(*wholeConfig)
}

func randomScript(random *rand.Rand) (cfg wholeConfig, script []act) {
	choices := []windowtypes.Definition{
		windowtypes.Tumbling(5), windowtypes.Tumbling(200), windowtypes.Sliding(60, 3), windowtypes.Sliding(90, 30),
		windowtypes.Sliding(10, 25), windowtypes.Band(100, 400),
		windowtypes.Session(7), windowtypes.Session(25), windowtypes.Count(5, 2), windowtypes.Marker(),
	}
	for _, i := range random.Perm(len(choices) - 4*random.IntN(2))[:1+random.IntN(3)] {
		cfg.Operator.Windows = append(cfg.Operator.Windows, choices[i])
	}
	o := &cfg.Operator
	o.Lateness, o.Final = time.Duration(random.IntN(3)*random.IntN(40)), random.IntN(6) == 0
	o.EmptyWindows, o.EvictAfter = random.IntN(4)/3*(1+random.IntN(5)), time.Duration(random.IntN(2)*random.IntN(60))
	marks := watermark.Config{Strategy: watermark.Bounded(time.Duration(random.IntN(20))), MaxAhead: time.Duration(random.IntN(2) * 150)}
	marks.Idle, marks.SourceIdle = time.Duration(random.IntN(2)*20), time.Duration(random.IntN(2)*10)
	cfg.Function, cfg.Streams = aggregate.Sum[int64](), []flow.Stream[int]{{Config: marks}}
	if random.IntN(2) == 0 {
		addRules(random, &cfg)
	} else if !o.Final {
		cfg.Early, cfg.CorrectEvery = 40, time.Duration(random.IntN(2)*25)
	}
	keys, churn, sources, now := []int{1, 5, 40}[random.IntN(3)], random.IntN(2), 1+random.IntN(3), 0
	for n := 0; n < 500; {
		next := act{pause: time.Duration(random.IntN(2) * random.IntN(30))}
		for range random.IntN(25) {
			n, now = n+1, now+random.IntN(3)+random.IntN(100)/99*random.IntN(300)
			r := row{key: churn*n/20 + random.IntN(keys), tag: n, at: eventtime.Time(now - random.IntN(2)*random.IntN(90)), value: random.Int64N(1 << 30)}
			if r.source = strings.Repeat("s", random.IntN(sources)); random.IntN(15) == 0 {
				r.role = []flow.Role{flow.Marker, flow.Heartbeat, flow.Filtered, flow.Leave}[random.IntN(4)]
			}
			if marks.MaxAhead > 0 && (n == 1 || random.IntN(30) == 0) {
				r.at += eventtime.Time(random.IntN(3000))
			}
			next.rows = append(next.rows, r)
		}
		script = append(script, next)
	}
	return cfg, script
}

// addRules tries, one by one, what depends on order or on ids, and keeps what goes together.
func addRules(random *rand.Rand, cfg *wholeConfig) {
	window := []windowtypes.Definition{windowtypes.Trailing(20), windowtypes.CappedSession(9, 40), windowtypes.Cumulative(60, 10)}[random.IntN(3)]
	for _, change := range []func(*wholeConfig){
		func(c *wholeConfig) { c.Operator.Windows = append(c.Operator.Windows, window) },
		func(c *wholeConfig) { c.Operator.ClosedRight = true },
		func(c *wholeConfig) { c.Operator.EmptyWindows, c.Operator.Silent = 6, 70 },
		func(c *wholeConfig) {
			c.Function = aggregate.Map(aggregate.Increase[int64](), func(rise float64) int64 { return int64(rise) })
		},
		func(c *wholeConfig) { c.Function = aggregate.FillPrevious(c.Function) },
		func(c *wholeConfig) { c.Function = slicer.Until(func(v int64) bool { return v%7 == 0 }, c.Function) },
		func(c *wholeConfig) {
			c.Function = slicer.GapFrom(func(v int64) time.Duration { return time.Duration(v % 30) }, c.Function)
		},
		func(c *wholeConfig) {
			c.Function = slicer.Dedupe(func(v int64) string { return fmt.Sprint(v % 23) }, c.Function)
		},
	} {
		tried := *cfg
		change(&tried)
		if _, err := slicer.New[int](tried.Function, tried.Operator); err == nil && random.IntN(2) == 0 {
			*cfg = tried
		}
	}
}

// performance plays a script, one row at a time. Given trouble, it instead cuts batches at
// random, stops at any result, and restarts from a chain of deltas.
type performance struct {
	t       *testing.T
	cfg     wholeConfig
	trouble *rand.Rand
	flow    *wholeFlow
	layers  [][]byte // newest first
	now     time.Time

	output, missed []string
	results        []slicer.Result[int, int64]
	outcomes       map[int]slicer.Outcome // of the missed rows, by their tags
	unended        bool
	// rows counts the rows of the acts that have been pulled, and given has that count for each result.
	rows  int
	given []int
}

func perform(t *testing.T, cfg wholeConfig, script []act, trouble *rand.Rand) *performance {
	p := &performance{t: t, cfg: cfg, trouble: trouble, now: time.Unix(0, 0), outcomes: map[int]slicer.Outcome{}}
	p.cfg.KeepsTags, p.cfg.Missed = true, func(r flow.Report[int]) {
		p.missed, p.outcomes[r.Tag] = append(p.missed, fmt.Sprint(r.Tag, r.Outcome, r.Err)), r.Outcome
	}
	p.renew()
	for _, a := range script {
		b := p.flow.NewBatch()
		for _, r := range a.rows {
			if b.Add(r.role, r.key, r.at, r.value); cfg.Zoned {
				b.Zones = append(b.Zones, r.zone)
			}
			if r.punctuates {
				b.Punctuation = append(b.Punctuation, r.at-5)
			} else if cfg.Streams[0].Punctuation != nil {
				b.Punctuation = append(b.Punctuation, eventtime.MinTime)
			}
			if b.Tags, b.Sources = append(b.Tags, r.tag), append(b.Sources, r.source); !p.troubled(9, 10) {
				p.flow.Step(b)
				b = p.flow.NewBatch()
			}
		}
		if p.flow.Step(b); a.pause > 0 {
			p.tick(a.pause)
		}
		if p.pull(); p.troubled(1, 3) {
			p.interrupt()
		}
		p.rows += len(a.rows)
		if a.change != nil {
			p.adopt(a.change)
		}
	}
	p.flow.Do(flow.Advance, eventtime.MaxTime)
	for p.pull(); p.flow.Pending(); p.pull() {
		if p.troubled(1, 2) {
			p.interrupt()
		}
	}
	return p
}

// troubled draws whether there is trouble, so many times out of so many.
func (p *performance) troubled(times, outOf int) bool {
	return p.trouble != nil && p.trouble.IntN(outOf) < times
}

// tick asks for early results and corrections by itself, since a restart starts their periods afresh.
func (p *performance) tick(pause time.Duration) {
	b := p.flow.NewBatch()
	p.now = p.now.Add(pause)
	p.flow.Hear(flow.Tick{Now: p.now, Listened: pause}, b)
	if p.cfg.CorrectEvery > 0 && pause%3 == 0 {
		b.Tell(flow.Correct, 0)
	}
	if p.cfg.Early > 0 && pause%4 == 0 {
		b.Tell(flow.Early, 0)
	}
	if p.cfg.AlertAfter > 0 { // without it, no key is idle or evicted by the clock either
		b.Tell(flow.Listen, eventtime.Time(pause))
		b.Tell(flow.Ring, eventtime.FromTime(p.now))
	}
	p.flow.Step(b)
}

func (p *performance) adopt(change func(*wholeConfig)) {
	for p.pull(); p.flow.Pending(); {
		p.pull()
	}
	var saved bytes.Buffer
	require.NoError(p.t, p.flow.Save(&saved, codec.Alone))
	shards := max(p.cfg.Shards, 1)
	p.cfg.Streams, p.layers = slices.Clone(p.cfg.Streams), nil
	if change(&p.cfg); p.trouble != nil {
		p.cfg.Shards = 1 + p.trouble.IntN(3)
	}
	p.renew()
	_, err := p.flow.Adopt(codec.Layers{Reader: &saved}, shards)
	require.NoError(p.t, err)
}

func (p *performance) renew() {
	var err error
	p.flow, err = flow.New(p.cfg)
	require.NoError(p.t, err)
}

func (p *performance) pull() {
	sink := changelog.Sink[int, int64]{
		Result: func(r slicer.Result[int, int64]) error {
			p.output, p.unended = append(p.output, fmt.Sprint(r)), true
			p.results, p.given = append(p.results, r), append(p.given, p.rows)
			return nil
		},
		Ended: func(w eventtime.Time) error {
			if p.unended {
				p.output, p.unended = append(p.output, fmt.Sprint("advanced to ", w)), false
			}
			return nil
		},
	}
	for !p.troubled(1, 12) {
		ready := p.flow.Next(!p.troubled(1, 4))
		if ready == nil {
			return
		}
		require.NoError(p.t, ready.Deliver(p.t.Context(), &sink))
	}
}

func (p *performance) interrupt() {
	layer := codec.Delta
	if p.layers == nil || p.troubled(1, 12) {
		layer, p.layers = codec.Base, nil
	}
	var saved bytes.Buffer
	require.NoError(p.t, p.flow.Save(&saved, layer))
	if p.layers = slices.Insert(p.layers, 0, saved.Bytes()); p.troubled(1, 4) {
		from := codec.Layers{Reader: &saved}
		for _, older := range p.layers[1:] {
			from.Older = append(from.Older, io.Reader(bytes.NewReader(older)))
		}
		p.renew()
		require.NoError(p.t, p.flow.Load(from), "%v", p.cfg.Operator)
	}
}

var (
	seeds     = flag.Uint64("stops.seeds", 60, "how many random jobs to stop; a quarter of them with -short")
	firstSeed = flag.Uint64("stops.first", 0, "the seed of the first")
)

func eachSeed(stream uint64, test func(seed uint64, random *rand.Rand)) {
	n := *seeds
	if testing.Short() {
		n /= 4
	}
	for seed := range n {
		test(*firstSeed+seed, rand.New(rand.NewPCG(*firstSeed+seed, stream)))
	}
}

func requireSameLines(t *testing.T, want, got []string, about ...any) {
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			require.Equal(t, want[max(i-3, 0):min(i+3, len(want))], got[max(i-3, 0):min(i+3, len(got))], "line %d of %v", i, about)
		}
	}
	require.Equal(t, want[min(len(want), len(got)):], got[min(len(want), len(got)):], "the last lines of %v", about)
}

// requireTroubleChangesNothing returns the performance without trouble.
func requireTroubleChangesNothing(t *testing.T, seed uint64, cfg wholeConfig, script []act, random *rand.Rand) *performance {
	want := perform(t, cfg, script, nil)
	for _, cfg.Shards = range []int{1, 3} {
		got := perform(t, cfg, script, random)
		requireSameLines(t, want.output, got.output, "seed", seed, cfg.Shards, "shards", cfg.Operator, cfg.Streams[0].Config, cfg.Pacing)
		require.Equal(t, want.missed, got.missed, "seed %d", seed)
		require.Equal(t, want.flow.Stats().Outcomes, got.flow.Stats().Outcomes, "seed %d", seed)
		require.Equal(t, want.flow.Stats().FarAhead, got.flow.Stats().FarAhead, "seed %d", seed)
		require.Zero(t, got.flow.Stats().Keys+got.flow.Stats().Slices, "seed %d: the flush has left something", seed)
	}
	return want
}

func TestBatchesShardsStopsAndDeltasChangeNothing(t *testing.T) {
	eachSeed(1, func(seed uint64, random *rand.Rand) {
		cfg, script := randomScript(random)
		cfg.AlertAfter = time.Duration(seed % 3 * 15)
		requireTroubleChangesNothing(t, seed, cfg, script, random)
	})
}
