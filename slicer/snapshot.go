package slicer

import (
	"fmt"
	"io"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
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
	op.catchUp()
	op.settleHot()
	keys := codec.For[K]()
	return codec.Write(w, op.job(keys), 1, func(enc *codec.Encoder) {
		op.encodeDefinitions(enc)
		op.encodeCounters(enc)
		positions, n := make([]keyID, len(op.keys)), keyID(0)
		enc.Len(op.liveKeys())
		op.eachKey(func(id keyID, k *keyState) {
			positions[id], n = n, n+1
			keys.Encode(enc, &op.table.keys[id])
			op.encodeKey(enc, k, op.column)
		})
		op.encodeOwed(enc, positions)
	})
}

// Restore replaces the operator's state with a snapshot's. After an error the
// operator is as it was.
//
// The operator must have the same key type, function and Config as the one
// that wrote the snapshot, though its Limits may differ. Definitions that were
// added or removed later come with the snapshot; add a custom or marker one to
// this operator first, at the same index.
func (op *Operator[K, V, R]) Restore(r io.Reader) error {
	if op.busy {
		return errReentered
	}
	keys, fresh := codec.For[K](), newOperator[K](op.recipe, op.config)
	err := codec.Read(r, op.job(keys), func(dec *codec.Decoder) {
		if fresh.decodeDefinitions(dec, op.defs); !dec.OK() {
			return
		}
		fresh.decodeCounters(dec)
		var key K
		for n := dec.Len(); n > 0 && dec.OK(); n-- {
			keys.Decode(dec, &key)
			if id, err := fresh.table.find(key); dec.Check(id == noKey && err == nil, "a key is repeated or unusable") {
				fresh.table.insert(key, fresh.decodeKey(dec, fresh.column))
			}
			key = *new(K)
		}
		fresh.decodeOwed(dec)
	})
	if err != nil {
		return err
	}
	fresh.eachKey(fresh.resume)
	fresh.thresholds = op.thresholds
	*op = *fresh
	op.owner = op
	return nil
}

// job describes what a snapshot can be restored into.
func (op *Operator[K, V, R]) job(keys codec.Of[K]) string {
	c, windows := op.config, make([]string, len(op.config.Windows))
	for i := range windows {
		windows[i] = op.defs[i].window.String()
	}
	return fmt.Sprintf("operator: key %s; function %s of %s; windows %s; lateness %s; final %t; empty %d; evict %s",
		keys.Layout, op.recipe.Name, op.recipe.Layout, strings.Join(windows, ", "),
		eventtime.FormatDuration(c.Lateness), c.Final, c.EmptyWindows, eventtime.FormatDuration(c.EvictAfter))
}

func (e *engine) encodeDefinitions(enc *codec.Encoder) {
	enc.Len(len(e.defs))
	for _, d := range e.defs {
		enc.String(d.window.String())
		enc.Time(d.since)
		enc.Bool(d.removed)
	}
}

// decodeDefinitions takes those that have no text form from known.
func (e *engine) decodeDefinitions(dec *codec.Decoder, known []*definition) {
	n := dec.Len()
	dec.Check(n >= len(e.config.Windows), "windows are missing")
	for i := 0; i < n && dec.OK(); i++ {
		text, since, removed := dec.String(), dec.Time(), dec.Bool()
		window, err := windowtypes.Definition{}, error(nil)
		if i < len(known) && known[i].window.String() == text {
			window = known[i].window
		} else if dec.Check(i >= len(e.config.Windows), "the windows differ from the job's") {
			window, err = windowtypes.Parse(text)
		}
		if err == nil && dec.OK() {
			err = e.config.checkWindow(window)
		}
		if err != nil {
			dec.Fail(fmt.Errorf("%w: it has the added window %q at index %d, which this operator lacks: %w", snapshot.ErrOtherJob, text, i, err))
		} else if dec.OK() {
			d, err := e.define(window, since)
			if dec.Check(err == nil, "a window does not fit the others") {
				d.removed = removed
			}
		}
	}
	e.arrange()
}

// resume sets a restored key's timers.
func (e *engine) resume(id keyID, k *keyState) {
	closed := e.closed()
	for _, d := range e.fixedDefs {
		if w, ok := e.nextToEnd(d, closed); ok && e.store.Has(&k.slices, w) {
			e.enlist(d, w, id)
		}
	}
	if at := e.store.Ceil(&k.slices, closed.Add(1)); at.OK() && e.hasIdle(k) {
		e.schedule(wakeTimer, id, e.store.Start(at))
	}
	if k.extra != nil {
		e.schedule(visitTimer, id, nextAdvance)
	}
	e.schedule(expiryTimer, id, nextAdvance)
}
