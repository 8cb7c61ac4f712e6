package slicer

import (
	"reflect"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// backlog gathers events into a group to warm. It takes only those that are on
// time and cannot be rejected, whose outcome is known without their key's state.
// Whatever could tell the difference calls catchUp first.
type backlog[K comparable, V any] struct {
	events []postponed[K, V]
	// usable: the caller has no way to change a value after passing it in.
	usable bool
}

type postponed[K comparable, V any] struct {
	key   K
	t     eventtime.Time
	v     V
	birth uint64 // of the key, should this event make it live
}

func newBacklog[K comparable, V any]() backlog[K, V] {
	return backlog[K, V]{usable: !holds(reflect.TypeFor[V](),
		reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Chan, reflect.Func)}
}

// postpone reports whether the backlog has taken an event.
func (op *Operator[K, V, R]) postpone(key K, t eventtime.Time, v V) bool {
	b := &op.backlog
	// The hot key's routed events would overtake one that waited here.
	if !b.usable || !op.surelyOnTime(t) || op.table.mayBeUnhashable || !equalsItself(key) || op.isHot(key) {
		return false
	}
	b.events = append(b.events, postponed[K, V]{key, t, v, op.ledger.Next})
	op.ledger.Next++
	if len(op.sessionDefs) > 0 || op.config.EmptyWindows > 0 {
		t = eventtime.MinTime // it may make a retraction or an empty window due at once
	}
	op.nextDue = min(op.nextDue, t)
	if len(b.events) == groupSize {
		op.addBacklog()
	}
	return true
}

func (e *engine) surelyOnTime(t eventtime.Time) bool {
	limits := &e.config.Limits
	return t >= e.watermark && e.valid.Contains(t) && !e.busy && !e.hasCustom &&
		e.liveKeys()+groupSize < limits.Keys && e.store.Len()+2*groupSize < limits.Slices
}

func (op *Operator[K, V, R]) catchUp() {
	if len(op.backlog.events) > 0 {
		op.addBacklog()
	}
}

func (op *Operator[K, V, R]) addBacklog() {
	events, nextBirth := op.backlog.events, op.ledger.Next
	ids, hashes := op.warming.ids[:len(events)], op.warming.hashes[:len(events)]
	for i := range events {
		hashes[i] = op.table.hash(events[i].key)
		ids[i] = op.table.home(hashes[i])
	}
	simd.Prefetch(op.table.slots, ids)
	for i := range events {
		ids[i] = op.table.probe(events[i].key, hashes[i])
	}
	for i := range events {
		op.warm(ids, i)
		e, id := &events[i], ids[i]
		if id == noKey {
			id, op.ledger.Next = op.table.probe(e.key, hashes[i]), e.birth
		}
		_, _ = op.addTo(e.key, id, e.t, e.v) // postpone has ruled out every error
	}
	op.backlog.events, op.ledger.Next = events[:0], nextBirth
}
