package codec

import (
	"io"
	"iter"
	"maps"
)

// Ledger stores a set of records in one frame, and tracks changes so that a delta has only the records that
// changed. Each record has an ID, which must be plain data. The zero value is ready to use, and starts tracking
// once it has saved a base.
type Ledger[ID comparable] struct {
	// changed has the records that changed or were removed since the last layer. The value says whether the record
	// existed then.
	changed map[ID]bool
}

// Put notes that a record has changed, or is new.
func (l *Ledger[ID]) Put(id ID, isNew bool) {
	if l.changed == nil {
		return
	}
	if _, noted := l.changed[id]; !noted {
		l.changed[id] = !isNew
	}
}

// Remove notes that a record has gone.
func (l *Ledger[ID]) Remove(id ID) {
	if saved, noted := l.changed[id]; noted && !saved {
		delete(l.changed, id)
	} else {
		l.Put(id, false)
	}
}

// Save writes the frame. all yields the ID of every record. encode must write nothing for a removed record, and at
// least one byte for any other.
func (l *Ledger[ID]) Save(w io.Writer, subject string, layer Layer, all iter.Seq[ID], encode func(*Encoder, ID)) error {
	written, delta := all, layer == Delta && l.changed != nil
	if delta {
		written = maps.Keys(l.changed)
	}
	if layer != Alone {
		l.changed = map[ID]bool{}
	}
	return Write(w, subject, 1, func(e *Encoder) {
		var record Encoder
		ids := For[ID]()
		e.Bool(delta)
		for id := range written {
			record.Reset()
			encode(&record, id)
			ids.Encode(e, &id)
			e.Bytes(record.data)
			e.Spill()
		}
		e.Fail(record.err)
	})
}

// LoadLedger gives decode each record that a Ledger has saved, in no particular order.
func LoadLedger[ID comparable](from Layers, subject string, decode func(*Decoder, ID)) error {
	stack, err := from.Open()
	ids, superseded, delta := For[ID](), map[ID]struct{}{}, true
	for ; delta && err == nil; stack = stack[1:] {
		err = stack[0].Decode(subject, func(d *Decoder) {
			delta = d.Bool()
			for d.Check(!delta || len(stack) > 1, "it is a delta, and its base is missing"); d.More(); {
				var id ID
				ids.Decode(d, &id)
				record := NewDecoder(d.Bytes())
				if _, known := superseded[id]; !known && record.More() {
					decode(record, id)
					d.Fail(record.Finish())
				}
				if delta {
					superseded[id] = struct{}{}
				}
			}
		})
	}
	return err
}
