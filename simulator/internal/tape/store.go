package tape

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// Packing turns values into bytes and back. It converts from simulator.Packing.
type Packing[V any] struct {
	Append func(data []byte, value V) []byte
	Unpack func(data []byte, values []V)
}

// Store holds the events in chunks. It is immutable after Finish, and then safe for concurrent use.
type Store[V any] struct {
	Len, Keys, Heartbeats int
	// Sources maps source numbers to names. Number 0 is the empty name.
	Sources []string
	// These say whether any event has an arrival time, a watermark, and a source.
	Arrivals, Punctuated, Sourced bool
	// Earliest holds the earliest timestamp of each chunk, ignoring heartbeats.
	Earliest []eventtime.Time

	// With a packing, all chunks but the first few are in the spool.
	packing  *Packing[V]
	spool    spool
	chunks   []chunk[V]
	open     chunk[V]
	unsorted bool
	arrived  eventtime.Time // the arrival time of the last entry
}

type chunk[V any] struct {
	entries     []Entry
	punctuation []eventtime.Time // empty if no entry has any
	// A chunk holds either values, or their packed bytes with the end offset of each value.
	values []V
	packed []byte
	ends   []uint32
	// spooled says where those columns are, if they are in the file.
	spooled *extents
}

type extents struct{ entries, punctuation, packed, ends extent }

// chunksInMemory is large enough that a recording of about 250,000 events needs no file.
const chunksInMemory = 64

// NewStore returns an empty Store. If packing is nil, all events stay in memory.
func NewStore[V any](packing *Packing[V]) *Store[V] {
	return &Store[V]{packing: packing, Sources: []string{""}}
}

// Append adds an event after the others.
func (s *Store[V]) Append(e Entry, punctuation eventtime.Time, value V) {
	if s.packing == nil {
		s.open.values = append(s.open.values, value)
	} else {
		s.open.packed = s.packing.Append(s.open.packed, value)
	}
	s.appendEntry(e, punctuation)
}

// appendEntry must be called after the entry's value has been appended.
func (s *Store[V]) appendEntry(e Entry, punctuation eventtime.Time) {
	c := &s.open
	if punctuation != 0 {
		if s.Punctuated = true; len(c.punctuation) == 0 {
			c.punctuation = make([]eventtime.Time, ChunkSize)
		}
		c.punctuation[len(c.entries)] = punctuation
	}
	if c.entries = append(c.entries, e); s.packing != nil {
		c.ends = append(c.ends, uint32(len(c.packed)))
	}
	s.unsorted, s.arrived = s.unsorted || s.Len > 0 && e.Arrival < s.arrived, e.Arrival
	if s.Len++; len(c.entries) == ChunkSize {
		s.seal()
	}
}

// seal stores the open chunk, and keeps its memory for the next.
func (s *Store[V]) seal() {
	c, earliest := &s.open, eventtime.MaxTime
	for i := range c.entries {
		e := &c.entries[i]
		if s.Arrivals, s.Sourced = s.Arrivals || e.Arrival != 0, s.Sourced || e.Source != 0; e.IsHeartbeat() {
			s.Heartbeats++
		} else {
			earliest = min(earliest, e.Time)
		}
	}
	if s.Earliest = append(s.Earliest, earliest); s.packing != nil && len(s.chunks) >= chunksInMemory && s.spool.open() {
		s.chunks = append(s.chunks, chunk[V]{spooled: &extents{put(&s.spool, c.entries), put(&s.spool, c.punctuation), put(&s.spool, c.packed), put(&s.spool, c.ends)}})
	} else {
		s.chunks = append(s.chunks, chunk[V]{slices.Clone(c.entries), c.punctuation, slices.Clone(c.values), slices.Clone(c.packed), slices.Clone(c.ends), nil})
	}
	*c = chunk[V]{entries: c.entries[:0], values: c.values[:0], packed: c.packed[:0], ends: c.ends[:0]}
}

// Finish must be called after the last Append. It returns a store with the events stably sorted by
// arrival.
func (s *Store[V]) Finish() (*Store[V], error) {
	if len(s.open.entries) > 0 {
		s.seal()
	}
	if s.open = (chunk[V]{}); !s.unsorted {
		return s, s.Err()
	}
	sorted, err := s.sorted().Finish()
	return sorted, cmp.Or(s.Err(), s.Close(), err)
}

// sorted returns a copy of s in order of arrival. It loads all events into memory.
func (s *Store[V]) sorted() *Store[V] {
	for n, c := range s.chunks {
		if c.spooled != nil {
			s.chunks[n] = s.read(n, new(chunk[V]))
			s.chunks[n].packed, s.chunks[n].ends = get[byte](&s.spool, c.spooled.packed, nil), get[uint32](&s.spool, c.spooled.ends, nil)
		}
	}
	order := make([]uint32, s.Len)
	for i := range order {
		order[i] = uint32(i)
	}
	arrival := func(i uint32) eventtime.Time { return s.chunks[i/ChunkSize].entries[i%ChunkSize].Arrival }
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(cmp.Compare(arrival(a), arrival(b)), cmp.Compare(a, b)) })

	sorted := &Store[V]{packing: s.packing, Keys: s.Keys, Sources: s.Sources}
	for _, position := range order {
		c, i := &s.chunks[position/ChunkSize], position%ChunkSize
		var start uint32
		var punctuation eventtime.Time
		if len(c.punctuation) > 0 {
			punctuation = c.punctuation[i]
		}
		if s.packing == nil {
			sorted.Append(c.entries[i], punctuation, c.values[i])
			continue
		} else if i > 0 {
			start = c.ends[i-1]
		}
		sorted.open.packed = append(sorted.open.packed, c.packed[min(start, c.ends[i]):c.ends[i]]...)
		sorted.appendEntry(c.entries[i], punctuation)
	}
	return sorted
}

// read returns a chunk, without its values if those are packed. One from the file uses the memory
// of buffer.
func (s *Store[V]) read(n int, buffer *chunk[V]) chunk[V] {
	where := s.chunks[n].spooled
	if where == nil {
		c := s.chunks[n]
		if s.packing != nil {
			c.values = nil
		}
		return c
	}
	buffer.entries, buffer.punctuation = get(&s.spool, where.entries, buffer.entries), get(&s.spool, where.punctuation, buffer.punctuation)
	return chunk[V]{entries: buffer.entries, punctuation: buffer.punctuation}
}

// unpack returns the values of a chunk, in the memory of buffer.
func (s *Store[V]) unpack(n int, buffer *chunk[V]) []V {
	packed, count := s.chunks[n].packed, min(ChunkSize, s.Len-n*ChunkSize)
	if where := s.chunks[n].spooled; where != nil {
		buffer.packed = get(&s.spool, where.packed, buffer.packed)
		packed = buffer.packed
	}
	buffer.values = slices.Grow(buffer.values[:0], count)[:count]
	s.packing.Unpack(packed, buffer.values)
	return buffer.values
}

// Err returns the first error from the file. Reads that fail return zeros.
func (s *Store[V]) Err() error { return s.spool.err() }

// Close removes the file, if there is one.
func (s *Store[V]) Close() error { return s.spool.close() }
