package layout

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Kind has the values of slicer.Kind.
type Kind uint8

// The kinds of result.
const (
	Complete Kind = iota
	Correction
	Retract
	Partial
	Early
	Silence
)

// Due identifies a result that is to be emitted. It has everything but the value.
type Due struct {
	eventtime.Interval
	// If Until is after End, the entry also stands for the following windows, up to the one that ends at Until.
	Until eventtime.Time
	Seq   int64
	Ranks eventtime.Interval // of a count or marker window
	Key   keys.ID
	Index int32
	Kind  Kind
	Empty bool
	// Right copies Shape.Right, because results are ordered by the ends that the user sees: see StatedEnd.
	Right bool
}

// StatedEnd returns the end as the user sees it. A window that is closed on the right is stored shifted by 1 ns.
func (a *Due) StatedEnd() eventtime.Time {
	if a.Right {
		return a.End.Add(-1)
	}
	return a.End
}

// Compare gives the order of the results of one advance, retractions aside.
func (a *Due) Compare(b *Due) int {
	switch first, second := a.StatedEnd(), b.StatedEnd(); {
	case first != second:
		return cmp.Compare(first, second)
	case a.Index != b.Index:
		return cmp.Compare(a.Index, b.Index)
	case a.Key != b.Key:
		return cmp.Compare(a.Key, b.Key)
	case a.Seq != b.Seq:
		return cmp.Compare(a.Seq, b.Seq)
	}
	return cmp.Compare(a.Start, b.Start)
}

// List is a list of results to emit.
type List []Due

// Add appends a key's window, and returns the entry so that the caller can set more fields.
func (l *List) Add(id keys.ID, d *Definition, w eventtime.Interval, kind Kind) *Due {
	if len(*l) == cap(*l) {
		*l = slices.Grow(*l, 2*len(*l)) // append's steps would copy a long list many times
	}
	*l = append(*l, Due{Interval: w, Until: w.End, Key: id, Index: d.Index, Kind: kind, Right: d.Shape.Right})
	return &(*l)[len(*l)-1]
}

// Sort puts the list in the order of emission.
func (l List) Sort() { slices.SortFunc(l, func(a, b Due) int { return a.Compare(&b) }) }

// Filter keeps the elements of ids whose positions keep accepts, and the matching elements of views, which may be
// nil. It works in place.
func Filter(ids []keys.ID, views []column.Slot, keep func(i int) bool) ([]keys.ID, []column.Slot) {
	n := 0
	for i := range ids {
		if keep(i) {
			if ids[n] = ids[i]; views != nil {
				views[n] = views[i]
			}
			n++
		}
	}
	return ids[:n], views[:min(n, len(views))]
}
