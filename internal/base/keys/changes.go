package keys

import (
	"bytes"
	"slices"
)

// changes records which keys have changed since the last checkpoint, so that a delta can store only those.
type changes struct {
	tracking bool
	changed  []byte   // by ID: 1 or 0
	gone     []uint64 // the births of the checkpoint's keys that have been forgotten since
	oldest   uint64   // the first birth after the checkpoint
}

// Track forgets all changes, and notes them from now on.
func (r *Roster) Track() {
	changed := slices.Grow(r.changed[:0], len(r.births))[:len(r.births)]
	clear(changed)
	r.changes = changes{tracking: true, changed: changed, oldest: r.NextBirth}
}

// Tracking reports whether Track was called.
func (r *Roster) Tracking() bool { return r.tracking }

// Change notes that a key's state has changed. It accepts any ID, including None.
func (r *Roster) Change(id ID) {
	if uint(id) < uint(len(r.changed)) {
		r.changed[id] = 1
	}
}

// ChangeEach is Change for each of ids.
func (r *Roster) ChangeEach(ids []ID) {
	if r.tracking {
		for _, id := range ids {
			r.Change(id)
		}
	}
}

// EachChanged yields the live keys that are new or have changed, in order.
func (r *Roster) EachChanged(yield func(ID) bool) {
	for id := 0; ; id++ {
		skipped := bytes.IndexByte(r.changed[id:], 1)
		if id += skipped; skipped < 0 || r.IsLive(ID(id)) && !yield(ID(id)) {
			return
		}
	}
}

// Gone returns the births of the keys that were live at Track, and are forgotten.
func (r *Roster) Gone() []uint64 { return r.gone }
