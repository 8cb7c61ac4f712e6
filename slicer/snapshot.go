package slicer

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

// Snapshot writes the operator's whole state to w, in O(state).
//
// Keys must be plain data, or have MarshalBinary and UnmarshalBinary. So must
// the values of a function that keeps them. See package snapshot for the errors.
func (op *Operator[K, V, R]) Snapshot(w io.Writer) error {
	if op.busy {
		return errReentered
	}
	return codec.Write(w, op.subject(), 2, op.encode)
}

// Restore replaces the operator's state with a snapshot's. After an error the
// operator is as it was.
//
// The operator must have the same key type, function and Config as the one that
// wrote the snapshot, though its Limits and MergeSlices may differ. Definitions that
// were added or removed later come with the snapshot; add a custom or marker one to
// this operator first, at the same index.
func (op *Operator[K, V, R]) Restore(r io.Reader) error {
	if op.busy {
		return errReentered
	}
	fresh := restoration[K, V, R]{newMachine[K](op.recipe, op.config, op.tuning), op.state.All}
	if err := codec.Read(r, op.subject(), fresh.decodeV1, fresh.decodeV2); err != nil {
		return err
	}
	fresh.layout.Resume()
	fresh.state.Disown()
	op.machine = fresh.machine
	return nil
}

// subject describes what a snapshot can be restored into.
func (m *machine[K, V, R]) subject() string {
	c, windows := m.config, make([]string, len(m.config.Windows))
	for i := range windows {
		windows[i] = m.state.All[i].Window.String()
	}
	return fmt.Sprintf("operator: key %s; function %s of %s; windows %s; lateness %s; final %t; empty %d; evict %s",
		codec.For[K]().Layout, m.recipe.Name, m.recipe.Layout, strings.Join(windows, ", "),
		eventtime.FormatDuration(c.Lateness), c.Final, c.EmptyWindows, eventtime.FormatDuration(c.EvictAfter))
}

func (m *machine[K, V, R]) encode(e *codec.Encoder) {
	s, l := &m.state, m.caughtUp()
	e.Len(len(s.All))
	for _, d := range s.All {
		e.String(d.Window.String())
		e.Time(d.Since)
		e.Bool(d.Removed)
	}
	s.EncodeCounters(e, m.outcomes[:])

	e.Len(s.Keys.Live())
	var key K
	keyCodec, positions, n := codec.For[K](), make([]keys.ID, s.Keys.Top()), keys.ID(0)
	l.Encode(e, func(id keys.ID) {
		key, positions[id], n = m.table.Key(id), n, n+1
		keyCodec.Encode(e, &key)
		e.Uint(s.Keys.Birth(id))
	})
	s.EncodeOwed(e, positions)
}

// restoration is a new machine that takes on a snapshot.
type restoration[K comparable, V, R any] struct {
	*machine[K, V, R]
	known []*layout.Definition // of the old one, which has those without a text form
}

// decodeV1 reads a frame whose slices come in pages, and whose keys come in any order.
func (r restoration[K, V, R]) decodeV1(d *codec.Decoder) { r.decode(d, 1) }

// decodeV2 reads a frame that also says how far slices are merged.
func (r restoration[K, V, R]) decodeV2(d *codec.Decoder) { r.decode(d, 2) }

func (r restoration[K, V, R]) decode(d *codec.Decoder, version int) {
	if r.decodeDefinitions(d); !d.OK() {
		return
	}
	r.pickLayout()
	s, keyCodec := &r.state, codec.For[K]()
	s.DecodeCounters(d, version, r.outcomes[:])
	nextBirth := s.Keys.NextBirth
	var key K
	for n := d.Len(); n > 0 && d.OK(); n-- {
		key = *new(K)
		keyCodec.Decode(d, &key)
		s.Keys.NextBirth = d.Uint()
		if d.Check(s.Keys.NextBirth < math.MaxInt64 && r.table.Check(key) == nil && r.table.Find(key) == keys.None, "a key is repeated or unusable") {
			id := s.Keys.Admit()
			r.table.Name(key)
			r.layout.DecodeKey(d, version, id)
			nextBirth = max(nextBirth, s.Keys.NextBirth)
		}
	}
	if s.Keys.NextBirth = nextBirth; d.OK() {
		byBirth := r.table.Renumber(true)
		r.layout.Renumber(byBirth)
		s.DecodeOwed(d, byBirth.New)
	}
}

func (r restoration[K, V, R]) decodeDefinitions(d *codec.Decoder) {
	n := d.Len()
	d.Check(n >= len(r.config.Windows), "windows are missing")
	for i := 0; i < n && d.OK(); i++ {
		text, since, removed := d.String(), d.Time(), d.Bool()
		window, err := windowtypes.Definition{}, error(nil)
		if i < len(r.known) && r.known[i].Window.String() == text {
			window = r.known[i].Window
		} else if d.Check(i >= len(r.config.Windows), "the windows differ from the job's") {
			window, err = windowtypes.Parse(text)
		}
		if err == nil && d.OK() {
			err = r.config.checkWindow(window)
		}
		if err != nil {
			d.Fail(fmt.Errorf("%w: it has the added window %q at index %d, which this operator lacks: %w", snapshot.ErrOtherJob, text, i, err))
		} else if d.OK() {
			def, err := r.state.Define(window, since)
			if d.Check(err == nil, "a window does not fit the others") {
				def.Removed = removed
			}
		}
	}
}
