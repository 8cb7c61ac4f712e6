// Package drive is the interface of the operator that only this module uses:
// batches whose events each meet their own watermark, and the order of results
// across shards. Package slicer implements it, and package flow calls it.
package drive

import "github.com/tidemark/tidemark/eventtime"

// Events are some events, as columns of equal length.
type Events[K comparable, V any] struct {
	Keys   []K
	Times  []eventtime.Time
	Values []V
	// Watermarks, which never fall, has the one that each event meets. It may be nil.
	Watermarks []eventtime.Time
	// Births, unless it is nil, has the birth that each event would give its key.
	Births []uint64
}

// Driver feeds an operator, whose outcomes are of type O.
type Driver[K comparable, V, O any] interface {
	// Fill adds the events from a position on, and moves the watermark along. After
	// the first, it stops before an event whose watermark makes something due, and
	// after one that is missed. It returns the outcome and the error of the last.
	Fill(events *Events[K, V], from, end int) (next int, last O, err error)
	// Valid returns the times that are not rejected as out of range.
	Valid() eventtime.Interval
	// Birth returns that of the key of the result being emitted. Results that tie
	// come in order of birth, so shards that are given births from one series can be merged.
	Birth() uint64
	// OwnKeys makes the operator keep a copy of each new key that an event brings.
	OwnKeys(clone func(K) K)
	// SetBirth sets that of the next key to become live.
	SetBirth(uint64)
}

// Port is embedded by an operator. Its only method is unexported, so it adds nothing to the public API.
type Port[K comparable, V, O any] struct{ driver Driver[K, V, O] }

// NewPort returns the port of a driver.
func NewPort[K comparable, V, O any](d Driver[K, V, O]) Port[K, V, O] { return Port[K, V, O]{d} }

func (p *Port[K, V, O]) open() Driver[K, V, O] { return p.driver }

// Of returns the driver of an operator.
func Of[K comparable, V, O any](operator interface{ open() Driver[K, V, O] }) Driver[K, V, O] {
	return operator.open()
}
