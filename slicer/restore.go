package slicer

import (
	"fmt"
	"io"
	"math"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

// Restore replaces the operator's state with one that [Operator.Snapshot] wrote. After an error the operator is
// unchanged. Package snapshot lists the errors.
//
// Create the operator with the same key type, function and Config as the one that wrote the snapshot. Only Limits
// and MergeSlices may differ.
//
// The snapshot also restores the effect of AddWindow and RemoveWindow. It cannot recreate an added custom or
// marker definition, so add that to this operator first, at the same index.
func (op *Operator[K, V, R]) Restore(r io.Reader) error {
	if op.m.busy {
		return errReentered
	}
	loaded, err := op.m.load(codec.Layers{Reader: r})
	if err != nil {
		return err
	}
	if loaded.parts.Paused() || loaded.state.HasGathered() {
		return fmt.Errorf("%w: it holds results that a pipeline had yet to emit, so only that pipeline can restore it", snapshot.ErrOtherJob)
	}
	op.m = loaded
	return nil
}

// load returns a machine of the same job, with a snapshot's state.
func (m *machine[K, V, R]) load(from codec.Layers) (*machine[K, V, R], error) {
	stack, err := from.Open()
	if err != nil {
		return nil, err
	}
	r := newRestoration(newMachine(m.recipe, m.config, m.tuning))
	known := m.window
	if stack[0].Subject == m.subjectWith(m.formerWindow) {
		known = m.formerWindow
	}
	return r.m, r.read(stack, m.subjectWith(known), func(index int, text string) (windowtypes.Definition, error) {
		switch {
		case index < len(m.state.All) && known(index).String() == text:
			return known(index), nil
		case index < len(m.config.Windows):
			return windowtypes.Definition{}, fmt.Errorf("%w: the windows differ from the job's", snapshot.ErrCorrupt)
		}
		window, err := windowtypes.Parse(text)
		if err == nil {
			err = m.config.checkWindow(window, m.recipe.Rules)
		}
		if err != nil {
			err = fmt.Errorf("%w: it has the added window %q at index %d, which this operator lacks; add it with AddWindow first: %w", snapshot.ErrOtherJob, text, index, err)
		}
		return window, err
	})
}

// restoration is a new machine into which a snapshot is being decoded.
type restoration[K comparable, V, R any] struct {
	m         *machine[K, V, R]
	define    func(index int, text string) (windowtypes.Definition, error)
	version   int
	older     codec.Stack
	keyCodec  codec.Of[K]
	key       K
	nextBirth uint64
}

func newRestoration[K comparable, V, R any](m *machine[K, V, R]) *restoration[K, V, R] {
	return &restoration[K, V, R]{m: m, version: formatVersion, keyCodec: codec.For[K]()}
}

func (r *restoration[K, V, R]) read(stack codec.Stack, subject string, define func(int, string) (windowtypes.Definition, error)) error {
	r.define, r.version, r.older = define, int(stack[0].Version), stack[1:]
	err := stack[0].Decode(subject, r.decodeV1, r.decodeLayers, r.decodeLayers)
	if err == nil {
		r.m.parts.Resume()
	}
	return err
}

// decodeV1 reads format version 1, which stores slices in pages, and refers to keys by their positions.
func (r *restoration[K, V, R]) decodeV1(d *codec.Decoder) {
	r.decodeHead(d, 1)
	for n := d.Len(); n > 0 && d.OK(); n-- {
		r.decodeKey(d, 1, d.Uint)
	}
	if d.OK() {
		ids := r.sortKeys().New
		r.m.state.DecodeOwed(d, 1, func(position uint64) (keys.ID, bool) {
			if position >= uint64(len(ids)) {
				return keys.None, false
			}
			return ids[position], true
		})
	}
}

// decodeLayers reads format version 2 or 3. The frame may be a delta, and may hold a paused advance.
func (r *restoration[K, V, R]) decodeLayers(d *codec.Decoder) {
	head := codec.NewDecoder(d.Bytes())
	r.decodeHead(head, r.version)
	d.Fail(head.Finish())
	if r.version > 2 {
		defer r.m.storeStamps(d.Uint())()
	}
	superseded := map[uint64]keys.ID{}
	delta := r.decodeLayer(d, superseded)
	for i := 0; delta && d.Check(i < len(r.older) && int(r.older[i].Version) == r.version, "it is a delta, and its base is missing"); i++ {
		layer := r.older[i].State()
		if layer.Bytes(); r.version > 2 { // skip its head, and its round of early results
			layer.Uint()
		}
		delta = r.decodeLayer(layer, superseded)
		d.Fail(layer.Err())
	}
	if d.OK() {
		r.sortKeys()
		r.m.state.DecodeOwed(d, r.version, r.m.state.Keys.Born)
	}
}

// decodeLayer reads one layer of a checkpoint, and reports whether it is a delta, so that the next older layer is
// needed too. Layers are read newest first.
//
// superseded holds the births of the keys that a newer layer has replaced or forgotten, which are skipped. A birth
// maps to keys.None, or to the key's ID if older layers hold more of its event ids for Dedupe.
func (r *restoration[K, V, R]) decodeLayer(d *codec.Decoder, superseded map[uint64]keys.ID) (delta bool) {
	if delta = d.Bool(); delta {
		for n := d.Len(); n > 0 && d.OK(); n-- {
			superseded[d.Uint()] = keys.None
		}
	}
	birth := uint64(0)
	for record := d.Bytes(); len(record) > 0; record = d.Bytes() {
		birth += d.Uint()
		id, known := superseded[birth]
		if !known {
			id = r.m.state.Keys.Top()
			d.Fail(r.decodeRecord(record, birth))
		} else if id != keys.None {
			older := codec.NewDecoder(record)
			r.keyCodec.Decode(older, new(K))
			r.m.parts.DecodeIDs(older, id)
			d.Fail(older.Err())
		}
		if delta && !r.m.parts.LacksIDs(id) {
			id = keys.None
		}
		if delta {
			superseded[birth] = id
		}
	}
	return delta && d.OK()
}

func (r *restoration[K, V, R]) decodeHead(d *codec.Decoder, version int) {
	n := d.Len()
	d.Check(n >= max(len(r.m.config.Windows), 1), "windows are missing")
	for i := 0; i < n && d.OK(); i++ {
		text, since, removed := d.String(), d.Time(), d.Bool()
		window, err := r.define(i, text)
		if d.Fail(err); d.OK() {
			def, err := r.m.state.Define(window, since)
			if d.Check(err == nil, "a window does not fit the others") {
				def.Removed = removed
			}
		}
	}
	if d.OK() {
		r.m.parts.Arrange()
		r.m.state.DecodeCounters(d, version, r.m.outcomes[:])
		r.nextBirth = r.m.state.Keys.NextBirth
	}
	if version > 2 {
		r.m.parts.DecodeHead(d)
	}
}

func (r *restoration[K, V, R]) decodeRecord(record []byte, birth uint64) error {
	d := codec.NewDecoder(record)
	r.decodeKey(d, r.version, func() uint64 { return birth })
	return d.Finish()
}

func (r *restoration[K, V, R]) decodeKey(d *codec.Decoder, version int, birth func() uint64) {
	roster := r.m.state.Keys
	r.key, d.Version = *new(K), version
	r.keyCodec.Decode(d, &r.key)
	roster.NextBirth = birth()
	if d.Check(roster.NextBirth < math.MaxInt64 && r.m.table.Check(r.key) == nil && r.m.table.Find(r.key) == keys.None, "a key is repeated or unusable") {
		id := roster.Admit()
		r.m.table.Name(r.key)
		r.m.parts.DecodeKey(d, version, id)
		r.nextBirth = max(r.nextBirth, roster.NextBirth)
	}
}

// sortKeys renumbers the keys in order of birth. Call it after the last key is decoded.
func (r *restoration[K, V, R]) sortKeys() keys.Renumbering {
	r.m.state.Keys.NextBirth = r.nextBirth
	byBirth := r.m.table.Renumber(true)
	r.m.parts.Renumber(byBirth)
	return byBirth
}
