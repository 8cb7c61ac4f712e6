package slicer

// Expired keys and slices leave their storage for the next ones. After a peak
// that would be most of the memory, so an advance that finds nearly all of it
// unused gives it back. The expiry that got it there pays for that.

const (
	// worthShrinking is the least number of slots, or keys, that is given back.
	worthShrinking = 1 << 16
	// mostlyUnused is how many times larger than its use storage must be.
	mostlyUnused = 8
)

func (e *engine) oversized(capacity, used int) bool {
	return capacity > mostlyUnused*used+e.thresholds.worthShrinking
}

// shrink runs at the end of an advance, when only the keys hold state.
func (e *engine) shrink() {
	if !e.oversized(e.store.Capacity()) && !e.oversized(len(e.keys), e.liveKeys()) {
		return
	}
	e.hot.assign(noKey)
	e.renumberKeys()
	slices, sessions := e.store.Compact(), e.sessions.Compact()
	e.eachKey(func(_ keyID, k *keyState) {
		if slices.Keep(&k.slices); k.extra == nil {
			return
		}
		for i := range k.extra.sessions.lists {
			sessions.Keep(&k.extra.sessions.lists[i].live)
		}
		if r := k.extra.ranked; r != nil {
			slices.Keep(&r.slices)
			r.held, r.firsts = append(heldQueue(nil), r.held...), append([]firstEvent(nil), r.firsts...)
			for i := range r.held {
				if !r.held[i].isMarker() {
					slices.KeepSlot(&r.held[i].slot)
				}
			}
		}
	})
	slices.Finish()
	sessions.Finish()
	e.agenda, e.touched, e.retracted, e.staleCuts = agenda{}, touchLog{}, nil, nil
}

// renumberKeys gives the live keys the lowest ids.
func (e *engine) renumberKeys() {
	newIDs, oldIDs := make([]keyID, len(e.keys)), make([]keyID, 0, e.liveKeys())
	keys := make([]keyState, 0, e.liveKeys())
	e.eachKey(func(id keyID, k *keyState) {
		newIDs[id] = keyID(len(keys))
		keys, oldIDs = append(keys, *k), append(oldIDs, id)
	})
	e.keys, e.freeKeys = keys, nil
	e.owner.renumber(oldIDs)

	e.closings.Reset()
	for _, d := range e.fixedDefs {
		armed := d.armed
		d.armed = armedKeys{}
		for _, key := range armed.keys {
			e.enlist(d, armed.window, newIDs[key.id])
		}
	}
	for kind := range timerKinds {
		e.purge(kind)
	}
}
