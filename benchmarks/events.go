package benchmarks

import (
	"time"

	"github.com/tidemark/tidemark/windowtypes"
)

// eventCase measures the cost of an event.
type eventCase struct {
	name    string
	source  source
	windows []windowtypes.Definition
	max     bool
	// published is what other implementations give on the published stream.
	published              Tally
	addTarget, batchTarget float64
	// mapShrink shortens the stream of the map, where all of it would take minutes.
	mapShrink int
}

func tumblingSeries(n int, first, step time.Duration) (windows []windowtypes.Definition) {
	for k := range n {
		windows = append(windows, windowtypes.Tumbling(first+time.Duration(k)*step))
	}
	return windows
}

func (o Options) inOrder() eventCase {
	inOrder := o.standard()
	inOrder.latePercent = 0
	return eventCase{
		name: "one-key-in-order", source: inOrder, windows: tumblingSeries(1, time.Second, 0),
		published: Tally{500, 4994903714}, addTarget: 5, batchTarget: 1.5, mapShrink: 1,
	}
}

func (o Options) twentyDefinitions() eventCase {
	return eventCase{
		name: "20-definitions", source: o.standard(), windows: tumblingSeries(20, time.Second, time.Second),
		published: Tally{1820, 99898074280}, addTarget: 4, batchTarget: 1.7, mapShrink: 10,
	}
}

func (o Options) thousandDefinitions() eventCase {
	return eventCase{
		name: "1000-definitions", source: o.standard(), windows: tumblingSeries(1000, time.Second, 19*time.Millisecond),
		published: Tally{80423, 4994903714000}, addTarget: 9, batchTarget: 6, mapShrink: 200,
	}
}

func (o Options) fineSlide() eventCase {
	return eventCase{
		name: "fine-slide", source: o.standard(), windows: []windowtypes.Definition{windowtypes.Sliding(time.Minute, 10*time.Millisecond)}, max: true,
		published: Tally{56198, 56139599}, addTarget: 7, batchTarget: 4, mapShrink: 1000,
	}
}

func (o Options) withSession() eventCase {
	paused, burst := o.standard(), int64(o.size(1_000_000))
	steady := paused.base
	paused.base = func(i int64) int64 { return steady(i) + i/burst*3000 }
	return eventCase{
		name: "definitions-and-session", source: paused, windows: append(o.twentyDefinitions().windows, windowtypes.Session(time.Second)),
		published: Tally{1921, 104892977994}, addTarget: 6, batchTarget: 2.5, mapShrink: 10,
	}
}

func (o Options) intKeys() eventCase {
	keyed := o.standard()
	keyed.key = among(10_000)
	return eventCase{
		name: "sliding-int-keys", source: keyed, windows: []windowtypes.Definition{windowtypes.Sliding(10*time.Second, time.Second)},
		published: Tally{5090996, 49949037140}, addTarget: 45, mapShrink: 10,
	}
}

func (c eventCase) over(from source) *workload[int32, int64] {
	w := newWorkload(from.generate, c.windows...)
	w.max = c.max
	return w
}

func (o Options) workload(c eventCase) *workload[int32, int64] {
	w := c.over(c.source)
	if o.published() {
		w.want = func() Tally { return c.published }
	}
	return w
}

func eventGroups(o Options) (groups []Group) {
	for _, c := range []eventCase{o.inOrder(), o.twentyDefinitions(), o.thousandDefinitions(), o.fineSlide(), o.withSession(), o.intKeys()} {
		w, short := o.workload(c), c.source
		short.events = max(short.events/c.mapShrink, 1)
		trials := []Trial{floor(c.source), w.add().against(floorName, c.addTarget)}
		if c.batchTarget > 0 {
			trials = append(trials, w.addBatch().against(floorName, c.batchTarget))
		}
		groups = append(groups, Group{c.name, append(trials, mapTrial(c.over(short)))})
	}
	return groups
}
