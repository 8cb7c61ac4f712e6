package benchmarks

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

type number interface{ int64 | float64 }

// stream is events in arrival order, and the advances between them.
type stream[K comparable, V number] struct {
	keys   []K
	times  []eventtime.Time
	values []V

	// The watermark moves to watermarks[i] after (i+1)*stride events.
	stride     int
	watermarks []eventtime.Time
}

// draws are the four random numbers of an event.
type draws struct{ value, chance, delay, key uint64 }

type splitmix uint64

func (s *splitmix) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (s *splitmix) draw() draws { return draws{s.next(), s.next(), s.next(), s.next()} }

// source describes a stream. Its times are in milliseconds.
type source struct {
	events int
	seed   splitmix
	// base is the time of event i, unless that is one of the latePercent in a
	// hundred which are up to maxDelay earlier.
	base                  func(i int64) int64
	latePercent, maxDelay uint64
	key                   func(i int64, random uint64) int32
	valueRange            uint64
	// After every stride events the watermark moves to base less lag. With
	// stride 0 it moves only at the flush.
	stride int
	lag    int64
}

// standard returns the source that the other ones vary: one key, twenty events
// a millisecond, a fifth of them up to two seconds late.
func (o Options) standard() source {
	return source{
		events: o.size(10_000_000), seed: splitmix(1 + o.Reseed),
		base:        func(i int64) int64 { return 10_000 + i/20 },
		latePercent: 20, maxDelay: 2000, key: among(1), valueRange: 1000, stride: 20_000, lag: 2000,
	}
}

// paced returns a source of events in order, gap apart.
func (o Options) paced(events int, gap time.Duration) source {
	s := o.standard()
	s.events, s.latePercent, s.lag = events, 0, 0
	s.base = func(i int64) int64 { return i * gap.Milliseconds() }
	return s
}

func among(keys uint64) func(int64, uint64) int32 {
	return func(_ int64, random uint64) int32 { return int32(random % keys) }
}

// next returns event i, which must follow event i-1.
func (s *source) next(i int64) (key int32, ms, value int64) {
	r, ms := s.seed.draw(), s.base(i)
	if r.chance%100 < s.latePercent {
		ms -= int64(r.delay % s.maxDelay)
	}
	return s.key(i, r.key), ms, int64(r.value % s.valueRange)
}

func (s source) generate() *stream[int32, int64] {
	out := &stream[int32, int64]{
		keys: make([]int32, s.events), times: make([]eventtime.Time, s.events), values: make([]int64, s.events), stride: s.stride,
	}
	if s.stride == 0 {
		out.stride = s.events + 1
	}
	for i := range int64(s.events) {
		var ms int64
		out.keys[i], ms, out.values[i] = s.next(i)
		out.times[i] = eventtime.UnixMilli(ms)
		if (i+1)%int64(out.stride) == 0 {
			out.watermarks = append(out.watermarks, eventtime.UnixMilli(s.base(i)-s.lag))
		}
	}
	return out
}

// shuffled returns the events in wholly random order. They must have one key.
func (s source) shuffled() *stream[int32, int64] {
	out := s.generate()
	for i := range out.times {
		j := s.seed.next() % uint64(i+1)
		out.times[i], out.times[j] = out.times[j], out.times[i]
	}
	return out
}

func retype[K comparable, V number](s *stream[int32, int64], key func(int32) K) *stream[K, V] {
	out := &stream[K, V]{
		keys: make([]K, len(s.keys)), times: s.times, values: make([]V, len(s.values)), stride: s.stride, watermarks: s.watermarks,
	}
	for i := range s.keys {
		out.keys[i], out.values[i] = key(s.keys[i]), V(s.values[i])
	}
	return out
}

// play calls add with each run of events, and advance after it. The last advance is the flush.
func (s *stream[K, V]) play(add func(lo, hi int), advance func(eventtime.Time)) {
	lo := 0
	for _, w := range s.watermarks {
		add(lo, lo+s.stride)
		advance(w)
		lo += s.stride
	}
	add(lo, len(s.times))
	advance(eventtime.MaxTime)
}
