package record

import (
	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

// Decoder reads JSON messages, one at a time, by the rules of a [Reader]. It
// learns formats from earlier messages but cannot look at later ones, so an
// ambiguous message is an error. It is for one goroutine.
type Decoder struct {
	*converter
	messages *scan.Messages
	cells    []cell.Cell
}

// NewDecoder returns a decoder. Messages are UTF-8, and the options of CSV have no effect.
func NewDecoder(o Options) (*Decoder, error) {
	conv, err := newConverter("", &o)
	if err != nil {
		return nil, err
	}
	conv.setSeparator(0, false)
	scanCfg, err := o.scanConfig(conv)
	if err != nil {
		return nil, err
	}
	sourceCfg, err := o.sourceConfig()
	if err != nil {
		return nil, err
	}
	buf := intake.NewBuffer(intake.NewInput(nil), sourceCfg)
	return &Decoder{converter: conv, messages: scan.NewMessages(buf, scanCfg), cells: make([]cell.Cell, len(o.Columns))}, nil
}

// Decode reads one JSON record. The cells are valid until the next call. An error is an [*Error].
func (d *Decoder) Decode(message []byte) (Event, []cell.Cell, error) {
	if err := d.messages.Read(message, &d.row); err != nil {
		return Event{}, nil, &Error{Content: excerpt(message), Err: err}
	}
	var event Event
	if bad := d.convert(&event, d.cells); bad != nil {
		return Event{}, nil, bad
	}
	return event, d.cells, nil
}

// Warnings returns the warnings since the last call. Each kind comes once.
func (d *Decoder) Warnings() []string { return d.takeWarnings() }

// State returns what the decoder has learned from the messages so far.
func (d *Decoder) State() []byte {
	return d.encodePosition(position{at: scan.Cursor{Learned: d.messages.Learned()}})
}

// Restore takes on the State of a decoder with the same options.
func (d *Decoder) Restore(state []byte) error {
	return d.decodePosition(state, func(p position) error { return d.messages.Restore(p.at.Learned) })
}
