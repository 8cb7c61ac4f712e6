package bykey

import (
	"math/bits"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Fixed windows are emitted by a sweep through time. Each definition has one window that is next to end, and a
// list of the keys that have a slice in it. Those keys are "armed" for the definition. A key stays armed for as
// long as each following window has one of its slices. Otherwise it is "idle", and costs nothing until the sweep
// reaches its next slice and wakes it.

// armedKeys are the keys with a slice in a definition's next window.
type armedKeys struct {
	window eventtime.Interval
	keys   []keys.ID
	sorted int // this many leading keys are in order
	spare  []keys.ID
}

// sort sorts the keys. Most remain from the last window and are in order, so it sorts only the new ones, and
// merges them in.
func (a *armedKeys) sort() {
	a.spare = append(a.spare[:0], a.keys[a.sorted:]...)
	slices.Sort(a.spare)
	for old, rest := a.sorted, a.spare; len(rest) > 0; {
		if last := rest[len(rest)-1]; old > 0 && a.keys[old-1] > last {
			a.keys[old+len(rest)-1] = a.keys[old-1]
			old--
		} else {
			a.keys[old+len(rest)-1] = last
			rest = rest[:len(rest)-1]
		}
	}
}

// armedWord returns the word of k's armed set with the bits from 64*i on.
func (k *key) armedWord(i int) *uint64 {
	if i == 0 {
		return &k.armed
	}
	x := k.ensureExtra()
	for len(x.armed) < i {
		x.armed = append(x.armed, 0)
	}
	return &x.armed[i-1]
}

func (k *key) disarm(d *layout.Definition) { *k.armedWord(int(d.Index / 64)) &^= 1 << (d.Index % 64) }

func (l *Layout) hasIdle(k *key) bool {
	for i, fixed := range l.fixedSet {
		if fixed&^*k.armedWord(i) != 0 {
			return true
		}
	}
	return false
}

// arm arms a key for each idle definition whose first window to end after now contains the slice with the given
// start. It reports whether any definition stays idle.
func (l *Layout) arm(id keys.ID, slice, now eventtime.Time) (idle bool) {
	k := l.key(id)
	for i, fixed := range l.fixedSet {
		for left := fixed &^ *k.armedWord(i); left != 0; left &= left - 1 {
			d := l.All[64*i+bits.TrailingZeros64(left)]
			if w, ok := l.nextToEnd(d, now); ok && w.Contains(slice) {
				l.enlist(d, w, id)
			} else {
				idle = true
			}
		}
	}
	return idle
}

func (l *Layout) nextToEnd(d *layout.Definition, now eventtime.Time) (eventtime.Interval, bool) {
	if a := &l.armed[d.Index]; len(a.keys) > 0 {
		return a.window, true
	}
	return d.After(now)
}

func (l *Layout) enlist(d *layout.Definition, w eventtime.Interval, id keys.ID) {
	a := &l.armed[d.Index]
	if len(a.keys) == 0 {
		a.window = w
		l.closings.Push(w.End, d.Index)
		l.DueAt(l.ClosesAt(w.End))
	}
	a.keys = append(a.keys, id)
	*l.key(id).armedWord(int(d.Index / 64)) |= 1 << (d.Index % 64)
}

// Sweep implements layout.Layout.
func (l *Layout) Sweep() bool {
	for closed := l.Closed(); ; {
		end := l.closings.Next()
		if timer, ok := l.wakes.Ring(min(closed, end-1)); ok {
			l.wake(timer.ID, timer.At)
			continue
		}
		if due := l.closings.Due(closed); !due || !l.ReachEnd(end) {
			return !due
		}
		l.round.ending = l.closings.PopAll(l.round.ending[:0])
		for _, index := range l.round.ending {
			l.closeWindow(l.All[index])
		}
	}
}

func (l *Layout) wake(id keys.ID, now eventtime.Time) {
	series := &l.key(id).slices
	next := series.startFrom(now)
	if next == now {
		if !l.arm(id, now, now) {
			return
		}
		next = series.startFrom(now + 1)
	}
	if next != eventtime.MaxTime {
		l.wakeAt(id, next)
	}
}

func (l *Layout) closeWindow(d *layout.Definition) {
	armed, w := &l.armed[d.Index], &l.round.swept
	armed.sort()
	next, hasNext := d.Windows.Next(armed.window)
	w.Interval, w.Index, w.Right = armed.window, d.Index, d.Shape.Right
	staying := armed.keys[:0]
	for _, id := range armed.keys {
		k := l.key(id)
		w.Key = id
		l.EmitListedBefore(w)
		if k.slices.has(w.Interval) {
			l.Whole.Emit(w)
		}
		if hasNext && k.slices.has(next) {
			staying = append(staying, id)
			continue
		}
		k.disarm(d)
		if following := k.slices.startFrom(w.End); following != eventtime.MaxTime {
			l.wakeAt(id, following)
		}
	}
	armed.window, armed.keys, armed.sorted = next, staying, len(staying)
	if len(staying) > 0 {
		l.closings.Push(next.End, d.Index)
	}
}
