package pairs

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// A snapshot stores the events and the next step. Comparing an event with that step shows whether
// it is held, is kept, or has expired since an older layer stored it. So a delta needs only the new
// and changed events.

// image is an operator's state, laid out flat.
type image[K comparable, A, B any] struct {
	head[K]
	left  []record[K, A]
	right []record[K, B]
}

type head[K comparable] struct {
	watermark eventtime.Time `tidemark:"1"`
	horizon   eventtime.Time `tidemark:"2"`
	arrivals  uint64         `tidemark:"3"`
	next      step           `tidemark:"4"`
	// rows has the keys that have had rows at the time of the next step.
	rows []rowCount[K] `tidemark:"5"`
	// outcomes are as in countersOf.
	outcomes       [4]int64      `tidemark:"6"`
	latenessNeeded time.Duration `tidemark:"7"`
}

type rowCount[K comparable] struct {
	key  K     `tidemark:"1"`
	rows int64 `tidemark:"2"`
}

type record[K comparable, T any] struct {
	key     K              `tidemark:"1"`
	t       eventtime.Time `tidemark:"2"`
	arrival uint64         `tidemark:"3"`
	matched bool           `tidemark:"4"`
	value   T              `tidemark:"5"`
}

func countersOf(s *slicer.Stats) [4]*int64 {
	return [...]*int64{&s.OnTime, &s.Late, &s.Dropped, &s.Rejected}
}

func (op *Operator[K, V, A, B, R]) subject() string {
	return fmt.Sprintf("join %v; lone left %t; lone right %t; key %s; left %s; right %s",
		op.Definition(), op.LoneLeft, op.LoneRight, codec.For[K]().Layout, codec.For[A]().Layout, codec.For[B]().Layout)
}

func (op *Operator[K, V, A, B, R]) head() head[K] {
	h := head[K]{watermark: op.stats.Watermark, horizon: op.horizon, arrivals: op.arrivals, next: step{t: op.horizon}, latenessNeeded: op.stats.LatenessNeeded}
	for i, counter := range countersOf(&op.stats) {
		h.outcomes[i] = *counter
	}
	t, phase := op.next()
	if t >= op.horizon {
		return h
	}
	if phase%2 == right {
		h.next = stepOf(t, phase, nextArrival(&op.state, &op.right, &op.left, phase))
	} else {
		h.next = stepOf(t, phase, nextArrival(&op.state, &op.left, &op.right, phase))
	}
	for id, k := range op.keys {
		if k.rowsEnd == t && k.events > 0 {
			h.rows = append(h.rows, rowCount[K]{op.table.Key(keys.ID(id)), k.rows})
		}
	}
	return h
}

// nextArrival returns the arrival number of the event whose step is next in a phase. For an expiry
// in an as-of join, which emits no rows, it returns 0.
func nextArrival[K comparable, T, U, R any](s *state[K], own *stream[T, U, R], other *stream[U, T, R], phase int) uint64 {
	switch {
	case phase < expiring:
		return take(s, own, other).arrival
	case s.AsOf:
		return 0
	}
	return own.released.At(own.released.Head).arrival
}

func (op *Operator[K, V, A, B, R]) rightEvents() []*event[B] {
	all := op.right.all()
	for i := range op.latest {
		if op.latest[i].arrival != 0 {
			all = append(all, &op.latest[i])
		}
	}
	return all
}

func recordOf[K comparable, T any](s *state[K], e *event[T]) record[K, T] {
	return record[K, T]{s.table.Key(e.id), e.t, e.arrival, e.matched, e.value}
}

// Save implements drive.Core.
func (op *Operator[K, V, A, B, R]) Save(w io.Writer, layer codec.Layer) error {
	return codec.Write(w, op.subject(), 1, func(e *codec.Encoder) {
		e.Bool(layer == codec.Delta)
		codec.For[head[K]]().Encode(e, new(op.head()))
		encodeEvents(e, &op.state, op.left.all(), layer)
		encodeEvents(e, &op.state, op.rightEvents(), layer)
	})
}

func encodeEvents[K comparable, T any](to *codec.Encoder, s *state[K], events []*event[T], layer codec.Layer) {
	records, r := codec.For[record[K, T]](), new(record[K, T])
	for _, e := range events {
		if layer != codec.Delta || !e.saved {
			*r, e.saved = recordOf(s, e), e.saved || layer != codec.Alone
			to.Bool(true)
			records.Encode(to, r)
			to.Spill()
		}
	}
	to.Bool(false)
}

func decodeEvents[K comparable, T any](d *codec.Decoder, s *state[K], into *[]record[K, T]) {
	for records := codec.For[record[K, T]](); d.Bool(); {
		*into = keys.Append(*into, record[K, T]{})
		r := &(*into)[len(*into)-1]
		records.Decode(d, r)
		d.Check(s.Valid().Contains(r.t) && r.arrival-1 < 1<<61 && s.table.Check(r.key) == nil, "an event is out of range")
	}
}

// read returns the head of the newest layer, and the events of all layers, newest layer first.
func (op *Operator[K, V, A, B, R]) read(stack codec.Stack) (im image[K, A, B], err error) {
	for i, delta := 0, true; delta && err == nil; i++ {
		if i == len(stack) {
			return im, fmt.Errorf("%w: it is a delta, and its base is missing", snapshot.ErrCorrupt)
		}
		err = stack[i].Decode(op.subject(), func(d *codec.Decoder) {
			var h head[K]
			delta = d.Bool()
			if codec.For[head[K]]().Decode(d, &h); i == 0 {
				im.head = h
			}
			decodeEvents(d, &op.state, &im.left)
			decodeEvents(d, &op.state, &im.right)
		})
	}
	return im, err
}

// Load implements drive.Core.
func (op *Operator[K, V, A, B, R]) Load(from codec.Layers) error {
	stack, err := from.Open()
	if err != nil {
		return err
	}
	im, err := op.read(stack)
	if err == nil {
		op.install(&im)
	}
	return err
}

// install gives an unused operator its state.
func (op *Operator[K, V, A, B, R]) install(im *image[K, A, B]) {
	op.stats.Watermark, op.stats.LatenessNeeded, op.horizon, op.arrivals = im.watermark, im.latenessNeeded, im.horizon, max(im.arrivals, 1)
	op.horizon = op.horizonAt(im.watermark) // the lateness may be another
	for i, counter := range countersOf(&op.stats) {
		*counter = im.outcomes[i]
	}
	keepRight := func(e *event[B]) { op.right.keep(&op.keys[e.id], e) }
	if op.AsOf {
		keepRight = func(e *event[B]) {
			op.setLatest(e)
			op.right.discard()
		}
	}
	installEvents(&op.state, &op.right, im.right, im.next, keepRight)
	installEvents(&op.state, &op.left, im.left, im.next, func(e *event[A]) {
		if op.AsOf {
			op.count(e.id, -1)
			op.left.discard()
		} else {
			op.left.keep(&op.keys[e.id], e)
		}
	})
	for _, count := range im.rows {
		if id := op.table.Find(count.key); id != keys.None {
			op.keys[id].rowsEnd, op.keys[id].rows = im.next.t, count.rows
		}
	}
}

// installEvents restores the events that have not expired before the step next. If an event has
// several records, the first is the newest, and wins.
func installEvents[K comparable, T, U, R any](s *state[K], own *stream[T, U, R], records []record[K, T], next step, keep func(*event[T])) {
	slices.SortStableFunc(records, func(a, b record[K, T]) int { return cmp.Or(cmp.Compare(a.t, b.t), cmp.Compare(a.arrival, b.arrival)) })
	for i := range records {
		r := &records[i]
		if i > 0 && r.arrival == records[i-1].arrival || stepOf(own.expiry(r.t), expiring+own.side, r.arrival).before(next) {
			continue
		}
		id := s.admit(r.key, s.table.Find(r.key))
		if s.count(id, 1); stepOf(r.t, own.side, r.arrival).before(next) {
			own.released.Push(event[T]{t: r.t, arrival: r.arrival, id: id, matched: r.matched, value: r.value})
			keep(own.released.At(own.waiting))
		} else {
			own.held.add(id, r.t, r.arrival).value = r.value
		}
	}
}

// Adopt implements drive.Core.
func (op *Operator[K, V, A, B, R]) Adopt(
	shards []codec.Stack, _ eventtime.Time, heirs []drive.Core[K, V, R, slicer.Outcome, slicer.Stats], heirOf func(K) int,
) (drive.Adoption, error) {
	shares := make([]image[K, A, B], len(heirs))
	var all head[K]
	for _, stack := range shards {
		im, err := op.read(stack)
		if err != nil {
			return drive.Adoption{}, err
		} else if im.next.t < im.horizon {
			return drive.Adoption{}, fault.ErrPaused
		}
		// The shards stand at the same watermark, and differ only in their counts.
		im.arrivals, im.latenessNeeded = max(im.arrivals, all.arrivals), max(im.latenessNeeded, all.latenessNeeded)
		for n, count := range all.outcomes {
			im.outcomes[n] += count
		}
		all = im.head
		for _, r := range im.left {
			share := &shares[heirOf(r.key)]
			share.left = append(share.left, r)
		}
		for _, r := range im.right {
			share := &shares[heirOf(r.key)]
			share.right = append(share.right, r)
		}
	}
	for i, heir := range heirs {
		shares[i].head, all.outcomes = all, [4]int64{}
		heir.(*Operator[K, V, A, B, R]).install(&shares[i])
	}
	return drive.Adoption{Indexes: []int{0}, NextBirth: all.arrivals}, nil
}

// Peek implements drive.Core. It flushes a copy of the events, to get the rows that would be
// emitted if the input ended now.
func (op *Operator[K, V, A, B, R]) Peek(only *K, out *drive.Results[K, R]) error {
	wanted := keys.None
	if only != nil {
		if err := op.table.Check(*only); err != nil {
			return fmt.Errorf("%w: %w", slicer.ErrKey, err)
		}
		wanted = op.table.Find(*only)
	}
	im := image[K, A, B]{head: op.head()}
	for _, e := range op.left.all() {
		if only == nil || e.id == wanted {
			im.left = append(im.left, recordOf(&op.state, e))
		}
	}
	for _, e := range op.rightEvents() {
		if only == nil || e.id == wanted {
			im.right = append(im.right, recordOf(&op.state, e))
		}
	}
	fork := New[K](op.Config, op.types, op.births)
	fork.install(&im)
	drive.Foresee(fork, out, uint8(slicer.Early), func(*drive.Run) bool { return true })
	return nil
}
