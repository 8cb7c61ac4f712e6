package record

import (
	"bytes"
	"slices"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

// Decoder reads JSON messages one at a time, by the same rules as a [Reader]. It is not safe for
// concurrent use.
//
// A Decoder cannot look ahead, so a message that is still ambiguous given the earlier ones is an
// error. A message with an error does not affect the inferred formats. Until firmAfter messages
// have agreed on the formats, a message that contradicts them is read on its own, and inference
// starts again. After that, such a message is an error.
type Decoder struct {
	*converter
	messages *scan.Messages // nil if the job reads only broker metadata
	supplied []supplied
	row      scan.Row
	block    scan.Block
	events   Events

	given, known, scratch lessons
	agreed                int
}

// supplied is a field that comes from broker metadata.
type supplied struct {
	column brokerColumn
	room   []byte
}

// lessons is a copy of what a decoder has inferred: the spellings of names, and the formats of
// columns.
type lessons struct {
	spellings []int
	schema    []format
}

// NewDecoder returns a Decoder. Messages must be UTF-8, and the CSV options have no effect.
func NewDecoder(o Options) (*Decoder, error) {
	conv, err := newConverter(&o, func(name string) bool { return brokerColumnNamed(name, false) != nil })
	if err != nil {
		return nil, err
	}
	d := &Decoder{converter: conv, events: Events{width: len(o.Columns)}, row: scan.Row{Fields: make([]scan.Field, len(conv.read))}}
	for _, col := range d.read {
		if column := brokerColumnNamed(col.name, !col.asText); column != nil {
			d.supplied = append(d.supplied, supplied{column: column})
		}
	}
	if scanned := d.read[:len(d.read)-len(d.supplied)]; len(scanned) > 0 || d.supplied == nil {
		scanCfg, err := o.scanConfig(conv, scanned)
		if err != nil {
			return nil, err
		}
		sourceCfg, err := o.sourceConfig()
		if err != nil {
			return nil, err
		}
		d.messages = scan.NewMessages(intake.NewBuffer(intake.NewInput(nil), sourceCfg), scanCfg)
	}
	d.note(&d.given)
	d.note(&d.known)
	return d, nil
}

// Decode reads one message of a partition. The cells are valid until the next call. An error is an
// [*Error].
func (d *Decoder) Decode(from int, m *partition.Message) (event Event, cells []cell.Cell, err error) {
	bad := d.readMessage(from, m)
	if bad != nil && d.agreed < firmAfter && !d.known.agrees(&d.given) {
		for i, f := range d.known.schema {
			d.given.schema[i].time.Years, d.given.schema[i].folds = f.time.Years, f.folds
		}
		if d.recall(&d.given); d.readMessage(from, m) == nil {
			d.recall(&d.given)
			bad = nil
		}
	}
	if bad != nil {
		d.recall(&d.known)
		return Event{}, nil, bad
	}
	d.note(&d.scratch)
	if d.agreed = min(d.agreed+1, firmAfter); !d.scratch.agrees(&d.known) {
		d.agreed = 1
	}
	d.known, d.scratch = d.scratch, d.known
	return d.events.At(0), d.events.Cells(0), nil
}

func (d *Decoder) readMessage(from int, m *partition.Message) *Error {
	scanned := len(d.row.Fields) - len(d.supplied)
	if d.messages != nil {
		own := scan.Row{Fields: d.row.Fields[:scanned]}
		if err := d.messages.Read(m.Value, &own); err != nil {
			return &Error{Content: excerpt(m.Value), Err: err}
		}
		d.row.Text = own.Text
	}
	for i := range d.supplied {
		s, f := &d.supplied[i], &d.row.Fields[scanned+i]
		*f = s.column(from, m, s.room[:0])
		s.room = f.Text
	}
	d.block.Borrow(&d.row)
	d.events.Truncate(0)
	for d.openBlock(1); d.convert(&d.block, 0, 0, &d.events) == 0; {
		if bad := d.settle(func() *scan.Block { return nil }); bad != nil {
			return bad
		}
	}
	return d.events.errs[0]
}

func (d *Decoder) note(l *lessons) {
	if l.schema = d.schemaIn(l.schema); d.messages != nil {
		l.spellings = d.messages.AppendLearned(l.spellings[:0])
	}
}

func (d *Decoder) recall(l *lessons) {
	if d.note(&d.scratch); !slices.Equal(l.spellings, d.scratch.spellings) {
		_ = d.messages.Restore(l.spellings) // the same scanner produced them, so they fit
	}
	d.takeSchema(l.schema)
}

func (l *lessons) agrees(other *lessons) bool {
	for i := range l.schema {
		a, b := &l.schema[i], &other.schema[i]
		if a.mark != b.mark || a.time.Unit != b.time.Unit || a.time.Order != b.time.Order || a.time.Dated != b.time.Dated {
			return false
		}
	}
	return slices.Equal(l.spellings, other.spellings)
}

// Warnings returns the warnings and remarks since the last call.
func (d *Decoder) Warnings() []string {
	all := slices.Concat(d.warnings, d.remarks)
	d.warnings, d.remarks = nil, nil
	return all
}

// agreedFrame labels the frame that follows the position in a decoder's state. State from the first
// release lacks it, so its formats count as not yet confirmed.
const agreedFrame = "messages that agree"

// State encodes what the decoder has inferred from the messages so far.
func (d *Decoder) State() []byte {
	state := bytes.NewBuffer(position{at: scan.Cursor{Learned: d.known.spellings}, schema: d.known.schema, earlierMark: d.earlierMark}.encode())
	_ = codec.Write(state, agreedFrame, 1, func(e *codec.Encoder) { e.Uint(uint64(d.agreed)) }) // a buffer does not fail
	return state.Bytes()
}

// Restore loads the State of a decoder for the same columns. Formats that this decoder's options
// set take precedence.
func (d *Decoder) Restore(state []byte) error {
	frames := bytes.NewReader(state)
	p, err := d.decodePosition(frames)
	if err == nil && d.messages != nil {
		if p.byUse {
			p.at.Learned = d.spellingsOfUses(p.at.Learned)
		}
		err = d.messages.Restore(p.at.Learned)
	}
	if err != nil {
		return err
	}
	d.takeSchema(p.schema)
	d.earlierMark = p.earlierMark
	if d.note(&d.known); frames.Len() == 0 {
		return nil
	}
	return codec.Read(frames, agreedFrame, func(from *codec.Decoder) { d.agreed = int(min(from.Uint(), firmAfter)) })
}

// spellingsOfUses converts the spellings stored by format versions 1 and 2. Those have a 0, and
// then one each for the time, every key, every value and the source.
func (d *Decoder) spellingsOfUses(learned []int) []int {
	uses := append([]*column{d.times[0].column}, d.keys.columns...)
	for _, v := range d.values {
		uses = append(uses, v.column)
	}
	spellings := make([]int, len(d.given.spellings))
	for i, col := range append(uses, d.source.columns...) {
		if col.computed == nil && 1+col.field < len(spellings) && 1+i < len(learned) {
			spellings[1+col.field] = learned[1+i]
		}
	}
	return spellings
}
