package layout

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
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

// Due is a result without its value.
type Due struct {
	eventtime.Interval
	// Until, if it is after End, makes this stand for the windows that follow, up to that end.
	Until eventtime.Time
	Seq   int64
	Ranks eventtime.Interval // of a count or marker window
	Key   keys.ID
	Index int32
	Kind  Kind
	Empty bool
	// Right is that of the shape, on the agenda. Results go in order of the ends that they state.
	Right bool
}

// StatedEnd returns the end that the result will have.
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

// List is results to come.
type List []Due

// Add lists a key's window, and returns it for the caller to complete.
func (l *List) Add(id keys.ID, d *Definition, w eventtime.Interval, kind Kind) *Due {
	if len(*l) == cap(*l) {
		*l = slices.Grow(*l, 2*len(*l)) // append's steps would copy a long list many times
	}
	*l = append(*l, Due{Interval: w, Until: w.End, Key: id, Index: d.Index, Kind: kind, Right: d.Shape.Right})
	return &(*l)[len(*l)-1]
}

// Sort puts the list in the order of emission.
func (l List) Sort() { slices.SortFunc(l, func(a, b Due) int { return a.Compare(&b) }) }

// Filter keeps, in place, the keys at the positions that keep accepts, and their views if there are any.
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
