package silence

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Uptime returns the total time passed to Listen, or 0 if w is nil.
func (w *Watch) Uptime() time.Duration {
	if w == nil {
		return 0
	}
	return w.uptime
}

// SetUptime raises the uptime to that of a snapshot. It does nothing if w is nil.
func (w *Watch) SetUptime(uptime time.Duration) {
	if w != nil {
		w.uptime = min(max(w.uptime, uptime), eventtime.Forever-1)
	}
}

// Knows reports whether a key has had a row, even if it has no step pending.
func (w *Watch) Knows(id keys.ID) bool { return int(id) < len(w.stamps) && w.stamps[id].known }

// Encode writes the state of a key for which Knows is true.
func (w *Watch) Encode(e *codec.Encoder, id keys.ID) {
	s := &w.stamps[id]
	e.Int(int64(s.heardAt))
	e.Int(int64(s.takenAt))
	e.Uint(uint64(w.steps &^ s.owed))
	e.Bool(s.heard)
	e.Bool(s.taken)
}

// Decode reads what Encode wrote, possibly in another job. Each of this job's steps that the key has not had
// becomes pending. If w is nil, Decode only skips the bytes.
func (w *Watch) Decode(d *codec.Decoder, id keys.ID) {
	s := stamp{time.Duration(d.Int()), time.Duration(d.Int()), ^Step(d.Uint()), d.Bool(), d.Bool(), true}
	if w != nil && d.Check(min(s.heardAt, s.takenAt) >= 0, "a silence is out of range") {
		s.owed &= w.steps
		w.stamps = keys.Reach(w.stamps, id)
		w.stamps[id] = s
	}
}

// Resume sets the timers after a restore, once all keys are decoded and renumbered.
func (w *Watch) Resume() {
	for id := range keys.ID(len(w.stamps)) {
		w.schedule(id)
	}
}
