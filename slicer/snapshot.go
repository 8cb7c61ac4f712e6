package slicer

import (
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/windowtypes"
)

// Snapshot writes the operator's whole state to w, for [Operator.Restore]. The cost is proportional to the size of
// the state.
//
// The key type must be plain data (booleans, numbers, strings, and arrays or structs of these), or have
// MarshalBinary and UnmarshalBinary methods. The values must be storable too, if the function keeps them. Package
// snapshot lists the errors.
func (op *Operator[K, V, R]) Snapshot(w io.Writer) error {
	if op.m.busy {
		return errReentered
	}
	return op.m.save(w, codec.Alone)
}

// formatVersion is the version of the snapshot format that operators write.
const formatVersion = 3

// A snapshot's subject is subjectHead, the windows, and subjectTail. This text is stored, and must not change.
const (
	subjectHead = "operator: key %s; function %s of %s; windows "
	subjectTail = "; lateness %s; final %t; empty %d; evict %s"
)

func (m *machine[K, V, R]) subjectHead() string {
	return fmt.Sprintf(subjectHead, codec.For[K]().Layout, m.recipe.Name, m.recipe.Layout)
}

// subject returns the text that identifies this job in a snapshot. Restore requires the same text.
func (m *machine[K, V, R]) subject() string { return m.subjectWith(m.window) }

func (m *machine[K, V, R]) window(index int) windowtypes.Definition { return m.state.All[index].Window }

// formerWindow returns a definition as earlier releases understood it.
func (m *machine[K, V, R]) formerWindow(index int) windowtypes.Definition {
	if former := shape.Ref(m.window(index)).Shape().Formerly; former != nil {
		return windowtypes.Definition(shape.Wrap(former))
	}
	return m.window(index)
}

func (m *machine[K, V, R]) subjectWith(window func(index int) windowtypes.Definition) string {
	c, windows := m.config, make([]string, len(m.config.Windows))
	for i := range windows {
		windows[i] = window(i).String()
	}
	return m.subjectHead() + strings.Join(windows, ", ") +
		fmt.Sprintf(subjectTail, eventtime.FormatDuration(c.Lateness), c.Final, c.EmptyWindows, eventtime.FormatDuration(c.EvictAfter)) + c.rareSettings() + m.ownTime()
}

// rareSettings returns the part of a subject for the settings that format version 1 lacked. It is empty if they
// are unset, so that snapshots of version 1 still match.
func (c Config) rareSettings() (text string) {
	if c.ClosedRight {
		text += "; closed right"
	}
	if c.Silent > 0 {
		text += "; silent " + eventtime.FormatDuration(c.Silent)
	}
	return text
}

// perKeySubject ends the subject of a job in which each key has its own watermark.
const perKeySubject = "; per key"

func (m *machine[K, V, R]) ownTime() string {
	if m.state.PerKey {
		return perKeySubject
	}
	return ""
}

func (m *machine[K, V, R]) save(w io.Writer, layer codec.Layer) error {
	roster := m.state.Keys
	if layer != codec.Alone {
		defer roster.Track()
	}
	return codec.Write(w, m.subject(), formatVersion, func(e *codec.Encoder) {
		defer m.caughtUp().Suspend()()
		e.Bytes(m.head()) // prefixed with its length, so that a reader can skip it
		round := uint64(0)
		if m.stamped != nil {
			round = m.stamped.Round
		}
		e.Uint(round)
		defer m.storeStamps(round)()
		if layer == codec.Delta && !roster.Tracking() {
			layer = codec.Base
		}
		written := roster.Each
		if e.Bool(layer == codec.Delta); layer == codec.Delta {
			written = roster.EachChanged
			e.Len(len(roster.Gone()))
			for _, birth := range roster.Gone() {
				e.Uint(birth)
				e.Spill()
			}
		}
		last := uint64(0)
		e.Fail(m.eachRecord(written, layer, func(id keys.ID, record []byte) {
			e.Bytes(record)
			e.Uint(roster.Birth(id) - last)
			last = roster.Birth(id)
			e.Spill()
		}))
		e.Bytes(nil)
		m.state.EncodeOwed(e)
	})
}

// storeStamps makes each accumulator be encoded and decoded with its stamp, the round of early results in which it
// last changed, until undo is called. It does nothing if round is 0.
func (m *machine[K, V, R]) storeStamps(round uint64) (undo func()) {
	plain := m.state.Accs
	if round > 0 && m.stamped != nil {
		m.stamped.Round, m.state.Accs = round, column.WithStamps(plain, &m.stamped.Stamps)
	} else if round > 0 {
		m.state.Accs = column.WithStamps(plain, nil)
	}
	return func() { m.state.Accs = plain }
}

// head encodes the state that belongs to no key.
func (m *machine[K, V, R]) head() []byte {
	e := new(codec.Encoder)
	e.Len(len(m.state.All))
	for _, d := range m.state.All {
		e.String(d.Window.String())
		e.Time(d.Since)
		e.Bool(d.Removed)
	}
	m.state.EncodeCounters(e, m.outcomes[:])
	m.parts.EncodeHead(e)
	head, _ := e.Finish() // these cannot fail
	return head
}

// eachRecord calls take with each of the given keys and its encoded state. The bytes are valid only during that
// call. It works on a part of the keys at a time, to bound the memory that a layout needs to group slices by key.
func (m *machine[K, V, R]) eachRecord(ids iter.Seq[keys.ID], layer codec.Layer, take func(keys.ID, []byte)) (err error) {
	const parts, fewest = 32, 1024
	var e codec.Encoder
	var key K
	keyCodec, part := codec.For[K](), make([]keys.ID, 0, max(m.state.Keys.Live()/parts, min(m.state.Keys.Live(), fewest)))
	flush := func() {
		encode := m.parts.Encoder(part, layer)
		for i := 0; i < len(part) && err == nil; i++ {
			key = m.table.Key(part[i])
			keyCodec.Encode(&e, &key)
			encode(&e, i)
			var record []byte
			if record, err = e.Finish(); err == nil {
				take(part[i], record)
			}
			e.Reset()
		}
		part = part[:0]
	}
	for id := range ids {
		if part = append(part, id); len(part) == cap(part) {
			flush()
		}
	}
	if len(part) > 0 {
		flush()
	}
	return err
}
