package partition

import (
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/zones"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/watermark"
)

// regrouped is the engine of the windows after a repartition. Its watermark is the least of the routers'.
type regrouped[K comparable, V, R any] struct {
	windower[K, V, R, routed]
	unpacker
	entries eventCodec[K, V]
	event   Event[K, V] // on the heap once, for the codec
	routers []report
	zones   zones.Cache
	// quietFrom is the watermark when a router was last heard that was not idle.
	quietFrom eventtime.Time
}

// routed is the tag of an event that has come through a repartition.
type routed struct {
	partition int    `tidemark:"1"`
	message   origin `tidemark:"2"`
}

func (spec Spec[K, V, R]) newRegrouped(p *Processor) (changelog.Source[K, R], error) {
	g := &regrouped[K, V, R]{entries: newEventCodec[K, V](spec.Zoned), routers: make([]report, p.task.feeders), quietFrom: eventtime.MinTime}
	for i := range g.routers {
		g.routers[i].watermark = eventtime.MinTime
	}
	g.unpacker, g.locate = newUnpacker(p, g.entries.subject()), func(r routed) (int, origin) { return r.partition, r.message }
	p.engine, p.adopt = g, g.adopt
	return g, g.start(p, spec, watermark.Config{})
}

func (g *regrouped[K, V, R]) take(messages []Message) (int, error) {
	from, entries, err := g.unpack(&messages[0])
	if err != nil {
		return 0, err
	}
	router, others, d := &g.routers[from], g.leastBut(from), codec.NewDecoder(entries)
	b, reached := g.NewBatch(), g.Watermark()
	for e := &g.event; d.More(); {
		*e = Event[K, V]{Role: flow.Role(d.Uint())}
		met := d.Time()
		router.watermark, router.quiet = max(router.watermark, met), 0
		if e.Role == flow.Heartbeat {
			if router.reached, router.quiet = d.Time(), time.Duration(d.Int()); router.quiet > 0 {
				router.watermark = max(router.watermark, g.withoutIdle())
			}
		}
		w := min(others, router.watermark)
		if w > reached {
			b.Tell(flow.Advance, w)
			b.Tags, reached = append(b.Tags, g.latest), w
		}
		if router.quiet == 0 {
			g.quietFrom = w
		}
		switch e.Role {
		case flow.Heartbeat:
			continue
		case flow.Believe:
			e.Time = d.Time()
		default:
			e.Time = met + d.Time()
			g.entries.keys.Decode(d, &e.Key)
			if g.entries.values.Decode(d, &e.Value); g.entries.zoned {
				b.Zones = append(append(b.Zones, make([]*time.Location, b.Len()-len(b.Zones))...), g.zones.Decode(d))
			}
			g.latest = routed{from, origin{d.Bytes(), d.Bytes(), d.Int()}}
		}
		if d.Check(e.Role <= flow.Marker || e.Role == flow.Ahead || e.Role == flow.Believe, "an entry is of no known kind") {
			b.Add(e.Role, e.Key, e.Time, e.Value)
			b.Tags = append(b.Tags, g.latest)
		}
	}
	g.Step(b)
	return 1, d.Finish()
}

func (g *regrouped[K, V, R]) leastBut(one int) eventtime.Time {
	least := eventtime.MaxTime
	for i, r := range g.routers {
		if i != one {
			least = min(least, r.watermark)
		}
	}
	return least
}

// withoutIdle returns the slowest watermark of the routers that are not idle. If all are idle, event time advances
// by the shortest of their quiet times. An idle router's watermark moves to this value only when it reports. So a
// router whose worker has died holds the windows open, which is right, since it may have input by now.
func (g *regrouped[K, V, R]) withoutIdle() eventtime.Time {
	least, reached, quiet := eventtime.MaxTime, g.quietFrom, eventtime.Forever
	for _, r := range g.routers {
		if quiet = min(quiet, r.quiet); r.quiet == 0 {
			least = min(least, r.watermark)
		} else {
			reached = max(reached, r.reached)
		}
	}
	switch {
	case quiet == 0:
		return least
	case reached == eventtime.MinTime:
		return reached
	}
	return reached.Add(quiet)
}

// Save implements changelog.Source.
func (g *regrouped[K, V, R]) Save(w io.Writer, layer codec.Layer) error {
	err := codec.Write(w, "received "+g.subject, 1, func(e *codec.Encoder) {
		g.encode(e)
		e.Time(g.quietFrom)
		for _, r := range g.routers {
			e.Time(r.watermark)
			e.Time(r.reached)
			e.Int(int64(r.quiet))
		}
	})
	if err != nil {
		return err
	}
	return g.Flow.Save(w, layer)
}

// Load implements changelog.Source.
func (g *regrouped[K, V, R]) Load(from codec.Layers) error {
	if err := g.loadRouters(from); err != nil {
		return err
	}
	return g.Flow.Load(from)
}

func (g *regrouped[K, V, R]) adopt(from codec.Layers) ([]int, error) {
	if err := g.loadRouters(from); err != nil {
		return nil, err
	}
	return g.Adopt(from, 1)
}

func (g *regrouped[K, V, R]) loadRouters(from io.Reader) error {
	return codec.Read(from, "received "+g.subject, func(d *codec.Decoder) {
		g.decode(d)
		g.quietFrom = d.Time()
		for i := range g.routers {
			g.routers[i] = report{d.Time(), d.Time(), time.Duration(d.Int())}
		}
	})
}
