package slicer

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer/internal/timers"
)

// Windows with fixed edges fire in a sweep through time. Each definition has
// just one window that is next to end, and a list of the keys that are armed
// for it: those with a slice in it. A key stays armed while its windows follow
// each other. Otherwise it is idle, and costs nothing until the sweep reaches
// its next slice and wakes it.

// armedKeys are the keys with a slice in a definition's next window.
type armedKeys struct {
	window eventtime.Interval
	keys   []armedKey
	sorted int // this many leading keys are in order of birth
	spare  []armedKey
}

type armedKey struct {
	birth uint64
	id    keyID
}

// sort orders the keys by birth. Most have stayed from the last window.
func (a *armedKeys) sort() {
	if a.sorted == len(a.keys) {
		return
	}
	fresh := a.keys[a.sorted:]
	slices.SortFunc(fresh, func(x, y armedKey) int { return cmp.Compare(x.birth, y.birth) })
	if a.sorted == 0 {
		return
	}
	a.spare = append(a.spare[:0], fresh...)
	for old, rest := a.sorted, a.spare; len(rest) > 0; {
		if last := rest[len(rest)-1]; old > 0 && a.keys[old-1].birth > last.birth {
			a.keys[old+len(rest)-1] = a.keys[old-1]
			old--
		} else {
			a.keys[old+len(rest)-1] = last
			rest = rest[:len(rest)-1]
		}
	}
}

// group appends the ids of a group of keys, from position i on.
func (a *armedKeys) group(i int, ids []keyID) []keyID {
	for _, key := range a.keys[i:min(i+groupSize, len(a.keys))] {
		ids = append(ids, key.id)
	}
	return ids
}

// windowAfter returns d's first window that ends after t, which may be any time.
func (e *engine) windowAfter(d *definition, t eventtime.Time) (eventtime.Interval, bool) {
	return d.windows.After(max(t, d.shape.ValidTimes().Start-1))
}

// nextHolding returns d's first window that ends after t and has a slice of k.
func (e *engine) nextHolding(k *keyState, d *definition, t eventtime.Time) (eventtime.Interval, bool) {
	for {
		w, ok := e.windowAfter(d, t)
		if !ok {
			return w, false
		}
		if t = e.store.Start(e.store.Ceil(&k.slices, w.Start)); t < w.End {
			return w, true
		}
	}
}

func (e *engine) hasIdle(k *keyState) bool {
	for i, fixed := range e.fixedSet {
		if fixed&^*k.armedWord(i) != 0 {
			return true
		}
	}
	return false
}

// arm arms a key for the idle definitions whose first window to end after now
// contains a slice. It reports whether any stay idle.
func (e *engine) arm(id keyID, slice, now eventtime.Time) (idle bool) {
	k := &e.keys[id]
	for i, fixed := range e.fixedSet {
		for left := fixed &^ *k.armedWord(i); left != 0; left &= left - 1 {
			d := e.defs[64*i+bits.TrailingZeros64(left)]
			if w, ok := e.nextToEnd(d, now); ok && w.Contains(slice) {
				e.enlist(d, w, id)
			} else {
				idle = true
			}
		}
	}
	return idle
}

func (e *engine) nextToEnd(d *definition, now eventtime.Time) (eventtime.Interval, bool) {
	if len(d.armed.keys) > 0 {
		return d.armed.window, true
	}
	return e.windowAfter(d, now)
}

func (e *engine) enlist(d *definition, w eventtime.Interval, id keyID) {
	k, a := &e.keys[id], &d.armed
	if len(a.keys) == 0 {
		a.window = w
		e.closings.Push(w.End, d.index)
		e.nextDue = min(e.nextDue, e.closesAt(w.End))
	}
	a.keys = append(a.keys, armedKey{k.birth, id})
	*k.armedWord(int(d.index / 64)) |= 1 << (d.index % 64)
}

// sweep emits the fixed windows that this advance completes, in order.
func (e *engine) sweep() {
	closed, wakes := e.closed(), &e.queues[wakeTimer]
	for {
		switch end := e.closings.Next(); {
		case wakes.Due(min(closed, end-1)):
			e.handleDue(wakeTimer, wakes.Next(), (*engine).wake)
		case e.closings.Due(closed):
			e.closeAll(end)
		default:
			return
		}
	}
}

func (e *engine) wake(timer timers.Timer) {
	id, now := timer.ID, timer.At
	series := &e.keys[id].slices
	at := e.store.Ceil(series, now)
	if e.store.Start(at) == now {
		if !e.arm(id, now, now) {
			return
		}
		at = series.Next(at)
	}
	if at.OK() {
		e.schedule(wakeTimer, id, e.store.Start(at))
	}
}

// closeAll emits the windows that end at end.
func (e *engine) closeAll(end eventtime.Time) {
	ending := e.agenda.defs[:0]
	for e.closings.Due(end) {
		ending = append(ending, e.closings.Pop().ID)
	}
	slices.Sort(ending)
	for i, index := range ending {
		e.closeWindow(e.defs[index], i == len(ending)-1)
	}
	e.agenda.defs = ending
}

func (e *engine) closeWindow(d *definition, lastAtItsEnd bool) {
	armed, a := &d.armed, &e.agenda
	armed.sort()
	next, hasNext := d.windows.Next(armed.window)
	// If this window is the last of the advance, a key can expire while it is in the cache.
	closed := e.closed()
	last := lastAtItsEnd && next.End > closed && !e.closings.Due(closed) && !e.queues[wakeTimer].Due(closed) && !a.hasListed()
	w, staying := &a.swept, armed.keys[:0]
	w.Interval, w.index = armed.window, d.index
	group, crowded := []keyID(nil), e.crowded()
	for i, key := range armed.keys {
		if crowded {
			if i%groupSize == 0 {
				group = armed.group(i, e.warming.ids[:0])
			}
			e.warm(group, i%groupSize)
		}
		w.key, w.birth = key.id, key.birth
		if a.hasListed() {
			e.emitListedBefore(w)
		}
		k := &e.keys[key.id]
		read := e.store.Read(&k.slices, d.reader, w.Interval)
		if read.Last != eventtime.MinTime {
			e.owner.deliver(w, read.View)
		}
		if hasNext && (read.Last >= next.Start || next.Contains(read.Following)) {
			staying = append(staying, key)
			if expiry := &k.timers[expiryTimer]; last && *expiry <= e.watermark && k.extra == nil {
				*expiry = unset
				e.expire(key.id)
			}
			continue
		}
		*k.armedWord(int(d.index / 64)) &^= 1 << (d.index % 64)
		if read.Following != eventtime.MaxTime {
			e.schedule(wakeTimer, key.id, read.Following)
		}
	}
	armed.window, armed.keys, armed.sorted = next, staying, len(staying)
	if len(staying) > 0 {
		e.closings.Push(next.End, d.index)
	}
}
