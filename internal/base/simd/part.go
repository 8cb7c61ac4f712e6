package simd

import (
	"reflect"
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
)

// MostParted is the most events that a Parting takes.
const MostParted = 256

// Parting splits a batch of events into those before some time and the rest, keeping the order within each.
type Parting[V any] struct {
	Before, Rest Events[V]
	// words says that V is a number of eight bytes, which the assembly can move.
	words bool
}

// Events is the output buffer for one side. It has four spare entries, because the assembly writes whole vectors.
type Events[V any] struct {
	Times  [MostParted + 4]eventtime.Time
	Values [MostParted + 4]V
}

// NewParting returns the buffers for Part.
func NewParting[V any]() *Parting[V] {
	zero := reflect.Zero(reflect.TypeFor[V]())
	return &Parting[V]{words: zero.Type().Size() == 8 && (zero.CanInt() || zero.CanUint() || zero.CanFloat())}
}

// Part fills Before and Rest, and returns the number of events in Before.
func (p *Parting[V]) Part(at eventtime.Time, times []eventtime.Time, values []V) (before int) {
	_, values = p.Rest.Times[:len(times)+4], values[:len(times)]
	whole := blocks(len(times))
	if p.words && whole > 0 {
		before = partBlocks(times[:whole], unsafe.Pointer(&values[0]), at, unsafe.Pointer(&p.Before), unsafe.Pointer(&p.Rest))
	} else {
		whole = 0
	}
	// Writing each event both ways leaves no branch to mispredict.
	for i := whole; i < len(times); i++ {
		t, early := times[i], 0
		p.Before.Times[uint8(before)], p.Before.Values[uint8(before)] = t, values[i]
		p.Rest.Times[uint8(i-before)], p.Rest.Values[uint8(i-before)] = t, values[i]
		if t < at {
			early = 1
		}
		before += early
	}
	return before
}
