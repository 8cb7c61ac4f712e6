package benchmarks

import (
	"strconv"
	"time"

	"github.com/tidemark/tidemark/windowtypes"
)

// cliffGroups are inputs on which a careless engine turns quadratic. Each runs
// at two sizes, and an event should cost about the same at both.
func cliffGroups(o Options) []Group {
	const about = 2 // the larger state fits the caches less well
	cliff := func(name string, events int, at func(n int) Trial) Group {
		return Group{"cliff-" + name, []Trial{at(o.size(events / 10)).named("n"), at(o.size(events)).named("10n").against("n", about)}}
	}
	return []Group{
		cliff("descending", 2_000_000, o.descending),
		cliff("random", 2_000_000, o.whollyRandom),
		cliff("event-a-slice", 2_000_000, o.eventASlice),
		cliff("sessions", 1_000_000, func(n int) Trial { return o.tinySessions(n, source.generate) }),
		cliff("random-sessions", 1_000_000, func(n int) Trial { return o.tinySessions(n, source.shuffled) }),
		cliff("string-keys", 10_000_000, o.stringKeys),
		cliff("floats", 10_000_000, func(n int) Trial { return o.floats(n).add() }),
		cliff("float-batches", 10_000_000, func(n int) Trial { return o.floats(n).addBatch() }),
		cliff("hot-key", 2_000_000, o.hotKey),
		cliff("century", 2_000_000, o.century),
	}
}

// unsorted is the job for input that no watermark can follow: four events a slice.
var unsorted = []windowtypes.Definition{windowtypes.Tumbling(4 * time.Millisecond), windowtypes.Sliding(time.Second, 100*time.Millisecond)}

func (o Options) descending(n int) Trial {
	events := o.paced(n, -time.Millisecond)
	events.stride = 0
	return newWorkload(events.generate, unsorted...).add()
}

func (o Options) whollyRandom(n int) Trial {
	events := o.paced(n, time.Millisecond)
	events.stride = 0
	return newWorkload(events.shuffled, unsorted...).add()
}

// eventASlice keeps a tenth of the stream live, so that its state grows with n too.
func (o Options) eventASlice(n int) Trial {
	size := time.Duration(n/10+1) * time.Millisecond
	return newWorkload(o.paced(n, time.Millisecond).generate, windowtypes.Sliding(size, time.Millisecond)).add()
}

// tinySessions holds them all until the flush.
func (o Options) tinySessions(n int, order func(source) *intStream) Trial {
	events := o.paced(n, 2*time.Millisecond)
	events.stride = 0
	return newWorkload(func() *intStream { return order(events) }, windowtypes.Session(time.Millisecond)).add()
}

func (o Options) stringKeys(n int) Trial {
	c := o.intKeys()
	c.source.events = n
	return newWorkload(func() *stream[string, int64] {
		names := map[int32]string{}
		return retype[string, int64](c.source.generate(), func(key int32) string {
			if names[key] == "" {
				names[key] = "sensor-" + strconv.Itoa(int(key))
			}
			return names[key]
		})
	}, c.windows...).add()
}

// floats is the job 20-definitions on floats. Its values are whole, so that their sums can be checked exactly.
func (o Options) floats(n int) *workload[int32, float64] {
	c := o.twentyDefinitions()
	c.source.events = n
	return newWorkload(func() *stream[int32, float64] {
		return retype[int32, float64](c.source.generate(), func(key int32) int32 { return key })
	}, c.windows...)
}

// hotKey gives every other event to one key, and each of the rest to a key of
// its own, which stays live.
func (o Options) hotKey(n int) Trial {
	events := o.standard()
	events.events, events.key = n, func(i int64, _ uint64) int32 { return int32(i % 2 * i) }
	return newWorkload(events.generate, windowtypes.Tumbling(time.Second), windowtypes.Tumbling(time.Hour)).add()
}

// century jumps halfway, over three hundred billion windows.
func (o Options) century(n int) Trial {
	events := o.paced(n, time.Millisecond)
	events.base = func(i int64) int64 { return i + 2*i/int64(n)*(100*8766*time.Hour).Milliseconds() }
	return newWorkload(events.generate, windowtypes.Sliding(time.Second, 10*time.Millisecond), windowtypes.Session(time.Second)).add()
}
