package partition

import (
	"fmt"
	"io"
	"math/bits"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/zones"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
)

// router is the engine of a repartition's first step. It tracks the watermark of one input partition, and sends
// each event on together with the watermark at its arrival.
type router[K comparable, V any] struct {
	p       *Processor
	reader  reader[K, V]
	gate    *flow.Gate[K, V, origin]
	batch   flow.Batch[K, V, origin]
	idle    time.Duration
	valid   eventtime.Interval
	hash    func(K) uint64
	packer  *packer
	entries eventCodec[K, V]

	// watermark leaves out what Idle adds, since the receivers work that out from the reports of all.
	watermark eventtime.Time
	quiet     time.Duration
	heard     bool // since the last tick
	rejected  int64
	told      report
}

// report is what a router tells all its receivers at a commit.
type report struct {
	watermark eventtime.Time
	// These two are set if the partition is idle: where its event time stood, and how long it has been quiet since.
	reached eventtime.Time
	quiet   time.Duration
}

// eventCodec writes and reads the keys and values in a router's packs.
type eventCodec[K comparable, V any] struct {
	keys   codec.Of[K]
	values codec.Of[V]
	zoned  bool // a zone follows
}

func newEventCodec[K comparable, V any](zoned bool) eventCodec[K, V] {
	return eventCodec[K, V]{codec.For[K](), codec.For[V](), zoned}
}

func (c eventCodec[K, V]) subject() string {
	subject := "events " + c.keys.Layout + " " + c.values.Layout
	if c.zoned {
		subject += " zone"
	}
	return subject
}

func (spec Spec[K, V, R]) newRouter(p *Processor) (err error) {
	r := &router[K, V]{
		p: p, idle: spec.Watermark.Idle, hash: flow.Hasher[K](), entries: newEventCodec[K, V](spec.Zoned),
		watermark: eventtime.MinTime, told: report{watermark: eventtime.MinTime},
	}
	if r.reader.Decoder, err = spec.NewDecoder(); err != nil {
		return err
	}
	op, err := slicer.New[K](spec.Function, spec.Operator)
	if err != nil {
		return err
	}
	r.valid, r.packer = drive.Of(op).Valid(), newPacker(p, r.entries.subject(), 0, p.job.settings.Repartition, r.tell, &r.watermark)
	p.engine, p.state, p.decoder = r, r, r.reader.Decoder
	p.standAside, p.adopt = r.standAside, func(from codec.Layers) ([]int, error) { return nil, r.load(from, true) }
	timing := flow.Timing[K, origin]{Streams: []flow.Stream[origin]{{Config: spec.Watermark}}, CloneKey: spec.CloneKey, Shared: true, SameSources: true}
	r.gate, err = flow.NewGate[K, V](timing, drive.Of(op))
	return err
}

func (r *router[K, V]) take(messages []Message) (int, error) {
	messages, r.quiet, r.heard = messages[:min(len(messages), batchEvents)], 0, true
	r.reader.read(r.p, messages, &r.batch)
	r.route()
	return len(messages), nil
}

// route sends the batch on, and empties it.
func (r *router[K, V]) route() {
	b := &r.batch
	r.gate.Judge(b)
	for row, t := range b.Times {
		switch role := b.Role(row); {
		case role == flow.Refused && b.Faults[row].Outcome == flow.NoEvent:
			r.p.out.addDead(r.p.task.Index, b.Tags[row], unreadable, b.Faults[row].Err)
		case role == flow.Refused:
			r.p.out.addDead(r.p.task.Index, b.Tags[row], slicer.Rejected.String(), b.Faults[row].Err)
		case role == flow.Believe && t != eventtime.MinTime:
			r.sendToAll(role, func(e *codec.Encoder) { e.Time(t) })
		case role > flow.Marker && role != flow.Ahead:
		case r.valid.Contains(t):
			r.send(row)
		default:
			if r.p.out.addDead(r.p.task.Index, b.Tags[row], slicer.Rejected.String(), fmt.Errorf("%w: %v", slicer.ErrTimeRange, t)); role != flow.Marker {
				r.rejected++
			}
		}
		if !r.isIdle() {
			r.watermark = b.Watermarks[row+1]
		}
	}
	b.Reset()
}

func (r *router[K, V]) send(row int) {
	b := &r.batch
	to, _ := bits.Mul64(r.hash(b.Keys[row]), uint64(len(r.packer.open)))
	e := &r.packer.open[to]
	e.Uint(uint64(b.Role(row)))
	e.Time(r.watermark)
	e.Time(b.Times[row] - r.watermark) // short; if it wraps, so does the sum
	r.entries.keys.Encode(e, &b.Keys[row])
	if r.entries.values.Encode(e, &b.Values[row]); r.entries.zoned {
		zones.Encode(e, b.Zone(row))
	}
	e.Bytes(b.Tags[row].key)
	e.Bytes(b.Tags[row].value)
	e.Int(b.Tags[row].position)
	r.packer.added(int(to))
}

func (r *router[K, V]) sendToAll(role flow.Role, rest func(*codec.Encoder)) {
	for to := range r.packer.open {
		e := &r.packer.open[to]
		e.Uint(uint64(role))
		e.Time(r.watermark)
		rest(e)
	}
}

func (r *router[K, V]) tick(t flow.Tick) {
	if !r.heard {
		r.quiet += t.Listened
	}
	r.heard = false
	r.gate.Hear(t, &r.batch)
	r.route()
}

func (r *router[K, V]) standAside(w eventtime.Time) {
	r.watermark = max(r.watermark, w)
	r.gate.Resume(r.watermark, 0)
}

func (r *router[K, V]) isIdle() bool { return r.idle > 0 && r.quiet >= r.idle }

func (r *router[K, V]) report() report {
	now := report{watermark: r.watermark}
	if r.isIdle() {
		now.reached, now.quiet = r.gate.Reached(), r.quiet
	}
	return now
}

// tell sends the router's report if it has changed. An idle partition's report changes for as long as the broker
// confirms that it is quiet.
func (r *router[K, V]) tell() {
	now := r.report()
	if now == r.told {
		return
	}
	r.told = now
	r.sendToAll(flow.Heartbeat, func(e *codec.Encoder) {
		e.Time(now.reached)
		e.Int(int64(now.quiet))
	})
}

func (r *router[K, V]) cause() (int, int64) { return r.p.task.Index, r.p.at.Next - 1 }

func (r *router[K, V]) Stats() slicer.Stats {
	return r.gate.Count(slicer.Stats{Watermark: r.watermark, Outcomes: slicer.Outcomes{Rejected: r.rejected}})
}

const routerFrame = "route"

func (r *router[K, V]) Save(w io.Writer, _ codec.Layer) error {
	err := codec.Write(w, routerFrame, 1, func(e *codec.Encoder) {
		e.Time(r.watermark)
		e.Time(r.gate.Front())
		e.Int(int64(r.quiet))
		e.Int(r.Stats().Rejected)
	})
	if err != nil {
		return err
	}
	return r.gate.Save(w)
}

func (r *router[K, V]) Load(from codec.Layers) error { return r.load(from, false) }

// load restores the router. A checkpoint of an earlier release may hold buffered events, which it sends on.
func (r *router[K, V]) load(from io.Reader, adopt bool) error {
	err := codec.Read(from, routerFrame, func(d *codec.Decoder) {
		r.watermark, _, r.quiet, r.rejected = d.Time(), d.Time(), time.Duration(d.Int()), d.Int()
	})
	if err == nil {
		err = r.gate.Load(from, adopt, &r.batch)
	}
	r.gate.Resume(r.watermark, 0)
	r.told = r.report()
	r.route()
	return err
}
