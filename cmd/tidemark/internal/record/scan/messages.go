package scan

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// Messages reads JSON objects that come one at a time.
type Messages struct {
	json   *jsonScanner
	line   []byte
	bounds []int32
}

// NewMessages returns a scanner of messages. It takes over buf.
func NewMessages(buf *intake.Buffer, cfg Config) *Messages {
	buf.Load(nil)
	return &Messages{json: newJSON(lines{buf: buf, warn: cfg.Warn}, cfg), bounds: make([]int32, 2*len(cfg.Names)+2)}
}

// AppendLearned appends how the messages so far have spelled the wanted names.
func (m *Messages) AppendLearned(learned []int) []int {
	learned = append(learned, 0) // the inArray flag of a JSON cursor
	for _, s := range m.json.spellings {
		learned = append(learned, int(s))
	}
	return learned
}

// Restore loads the result of AppendLearned. With ExactNames, it discards loose spellings.
func (m *Messages) Restore(learned []int) error {
	learned = slices.Clone(learned)
	for i := 1; i < len(learned) && m.json.cfg.ExactNames; i++ {
		if spelling(learned[i]) == loose {
			learned[i] = int(unseen)
		}
	}
	return m.json.MoveTo(Cursor{Learned: learned})
}

// Read reads a message, which must be one object, into row. The fields hold until the next call.
func (m *Messages) Read(message []byte, row *Row) error {
	j := m.json
	if m.fits(message, row) {
		return nil
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(message, []byte(intake.BOM)))
	if len(text) == 0 || !j.opensRecord(text[0]) {
		return errNotObject
	}
	j.buf.Load(text)
	defer j.buf.Load(nil)
	switch err := j.object(row); {
	case err != nil:
		return err
	case row.Fault != nil:
		return row.Fault
	case len(row.Text) < len(text):
		return errors.New("text follows the JSON object")
	}
	j.learnTemplate(row)
	return nil
}

// fits is the fast path, for a message with the same shape as the last one that was fully parsed.
func (m *Messages) fits(message []byte, row *Row) bool {
	t := &m.json.template
	if t.holes == nil || len(message) > math.MaxInt32/2 || m.json.buf.TooLong(len(message)) != nil {
		return false
	}
	m.line = append(append(m.line[:0], message...), "\n\n\n\n\n\n\n\n"...) // a template needs a line end, and short fields are read eight bytes at a time
	if t.fit(m.line, 0, m.bounds) != len(message) {
		return false
	}
	for i, place := range t.places {
		f := &row.Fields[i]
		f.Text, f.Kind = m.line[m.bounds[place]:m.bounds[place+1]-1], t.kinds[i]
	}
	row.Text, row.Fault, t.idle = message, nil, 0
	return true
}
