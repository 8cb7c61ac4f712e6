package zoned

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// route caches the window that a key's last event went to, with that event's zone.
type route struct {
	zone *time.Location
	eventtime.Interval
	slot column.Slot
}

func (w *Windows) routesOf(id keys.ID) []route {
	if from := int(id) * len(w.Zoned); id >= 0 && from < len(w.routes) {
		return w.routes[from:][:len(w.Zoned)]
	}
	return nil
}

func (w *Windows) forgetRoutes(id keys.ID) { clear(w.routesOf(id)) }

// LocateEach is the fast path. It finds the slots of the leading events that match their keys' routes, and returns
// how many those are. The slots for the nth zoned definition go to slots[n][from:]. It changes nothing, and the
// caller may use a slot only if its event is on time.
func (w *Windows) LocateEach(ids []keys.ID, times []eventtime.Time, zones []*time.Location, slots [][keys.MostAtOnce]column.Slot, from int) int {
	routes, width := w.routes, len(w.Zoned)
	for n := range slots {
		into := slots[n][from:][:len(times)]
		for i, t := range times {
			at := uint(int(ids[i])*width + n)
			if at >= uint(len(routes)) || routes[at].zone != zones[i] || uint64(t-routes[at].Start) >= uint64(routes[at].End-routes[at].Start) {
				times = times[:i]
				break
			}
			into[i] = routes[at].slot
		}
	}
	return len(times)
}

// Judge adds the verdict of the zoned windows. It returns an error if the zone is unusable.
func (w *Windows) Judge(location *time.Location, j *layout.Judgement) error {
	zone, err := w.zones.find(location, w.Zoned)
	if err != nil {
		return err
	}
	w.found, w.taken, j.ZonedEnd = w.found[:0], w.taken[:0], eventtime.MaxTime
	for i, d := range w.Zoned {
		bounds := zone[i].around(j.Time)
		taken := bounds.Start > d.Since && bounds.End > w.Horizon() && (!w.Rules.Series || j.Held.Taken)
		if w.found, w.taken = append(w.found, bounds), append(w.taken, taken); bounds.Start > d.Since && !w.Rules.Series {
			j.Zoned.Record(taken)
			j.ZonedEnd = min(j.ZonedEnd, bounds.End)
		}
	}
	return nil
}

// Found returns the windows of the event that was judged last, in the order of State.Zoned.
func (w *Windows) Found() []eventtime.Interval { return w.found }

// NewSlices returns how many accumulators Take would add. Call Judge first.
func (w *Windows) NewSlices(id keys.ID) (n int) {
	for i, d := range w.Zoned {
		if w.taken[i] && (w.Rules.Series || w.windowOf(&layout.Due{Interval: w.found[i], Key: id, Index: d.Index}) == nil) {
			n++
		}
	}
	return n
}

// Take appends an event's slots. Call Judge first. Under a series function, package inorder must already hold the
// event.
func (w *Windows) Take(id keys.ID, to *layout.Placement) {
	for i, d := range w.Zoned {
		switch {
		case !w.taken[i]:
		case w.Rules.Series:
			part := w.newWindow(w.found[i], d.Index)
			w.open(id).hold(w.Arrivals, part)
			to.Slots = append(to.Slots, part.slot)
		default:
			one := w.ensure(id, w.found[i], d.Index)
			if to.Slots = append(to.Slots, one.slot); one.End <= w.Closed() {
				w.revise(id, d, one)
			} else if !to.Ahead || w.PerKey {
				w.learn(id, i, route{to.Zone, one.Interval, one.slot})
			}
		}
	}
}

func (k *key) hold(arrival uint64, part window) {
	if k.held == nil {
		k.held = map[uint64][]window{}
	}
	k.held[arrival] = append(k.held[arrival], part)
}

// Follow is as in layout.Whole. It also moves the held event into its windows.
func (w *Windows) Follow(id keys.ID, arrival uint64, memory column.Slot) {
	if !w.Has(id) {
		return
	}
	for _, part := range w.byKey[id].held[arrival] {
		w.Links.Follow(part.slot, memory)
		w.Pool.Absorb(w.ensure(id, part.Interval, part.index).slot, part.slot)
		w.free(&part)
	}
	delete(w.byKey[id].held, arrival)
}

func (w *Windows) newWindow(bounds eventtime.Interval, index int32) window {
	w.Slices++
	return window{Interval: bounds, index: index, slot: w.Pool.Alloc(0)}
}

// ensure returns a key's window, which may be new.
func (w *Windows) ensure(id keys.ID, bounds eventtime.Interval, index int32) *window {
	k := w.open(id)
	i, found := k.find(bounds, index)
	if !found {
		k.windows = slices.Insert(k.windows, i, w.newWindow(bounds, index))
		w.VisitAt(&w.visits, id, w.ClosesAt(bounds.End))
	}
	return &k.windows[i]
}

func (w *Windows) revise(id keys.ID, d *layout.Definition, one *window) {
	if w.DueAt(eventtime.MinTime); !w.Gathers {
		w.revised.Add(id, d, one.Interval, layout.Correction)
	} else if !one.gathered {
		one.gathered = true
		w.Gather(layout.Due{Interval: one.Interval, Until: one.End, Key: id, Index: d.Index})
	}
}

func (w *Windows) learn(id keys.ID, nth int, to route) {
	w.routes = keys.Reach(w.routes, (id+1)*keys.ID(len(w.Zoned))-1)
	w.routesOf(id)[nth] = to
}
