// Package tape holds the events of a recording in order of arrival, in memory or in a temporary file.
package tape

import "github.com/tidemark/tidemark/eventtime"

// Entry is one event. Its Key and Source are numbers, which operators look up faster than names.
type Entry struct {
	Time, Arrival eventtime.Time
	Line          int64
	Key, Source   uint32
}

// These flags are stored in the top bits of Entry.Key, because another field would make every entry
// larger.
const (
	Heartbeat = 1 << 31
	// Filtered is set together with Heartbeat, for an entry that must not move its key's own
	// watermark.
	Filtered = 1 << 30
	// MostKeys is the number of keys that fit below the flags.
	MostKeys = Filtered
)

// IsHeartbeat reports whether e only moves the watermark.
func (e *Entry) IsHeartbeat() bool { return e.Key >= Heartbeat }

// IsFiltered reports whether e is an event that the job's filter left out.
func (e *Entry) IsFiltered() bool { return e.Key&Filtered != 0 }

// KeyNumber returns Key without its flags.
func (e *Entry) KeyNumber() uint32 { return e.Key % MostKeys }

// ChunkSize is how many entries are stored and read at once.
const ChunkSize = 1 << 12

// Tape reads a [Store]. It holds one chunk at a time, so it is fast only for positions
// that are close together, and each goroutine needs its own.
type Tape[V any] struct {
	*Store[V]
	// PerKey is true if each key has its own watermark, so that timestamps are compared only within
	// a key.
	PerKey bool

	first  int // the position at which held starts
	held   chunk[V]
	buffer chunk[V] // the memory for a chunk from the file
}

// Fork returns another reader of the same events.
func (t *Tape[V]) Fork() *Tape[V] { return &Tape[V]{Store: t.Store, PerKey: t.PerKey} }

// At returns the entry at a position, which stays valid until another chunk is read.
func (t *Tape[V]) At(position int) *Entry {
	if uint(position-t.first) >= uint(len(t.held.entries)) {
		t.hold(position)
	}
	return &t.held.entries[position-t.first]
}

func (t *Tape[V]) hold(position int) {
	t.first, t.held = position-position%ChunkSize, t.read(position/ChunkSize, &t.buffer)
}

// From returns the entries from a position to the end of its chunk.
func (t *Tape[V]) From(position int) []Entry {
	t.At(position)
	return t.held.entries[position-t.first:]
}

// Values returns the values of the entries that From returns.
func (t *Tape[V]) Values(position int) []V {
	if t.At(position); t.held.values == nil {
		t.held.values = t.unpack(position/ChunkSize, &t.buffer)
	}
	return t.held.values[position-t.first:]
}

// Punctuation returns the watermark that an entry carries, or 0.
func (t *Tape[V]) Punctuation(position int) eventtime.Time {
	if t.At(position); len(t.held.punctuation) == 0 {
		return 0
	}
	return t.held.punctuation[position-t.first]
}

// Lane returns the number of the watermark that applies to e: its key's number with PerKey, and 0
// otherwise.
func (t *Tape[V]) Lane(e *Entry) uint32 {
	if t.PerKey {
		return e.KeyNumber()
	}
	return 0
}

// Lanes returns how many watermarks there are.
func (t *Tape[V]) Lanes() int {
	if t.PerKey {
		return t.Keys
	}
	return 1
}
