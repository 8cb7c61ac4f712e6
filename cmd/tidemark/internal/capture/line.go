package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

// ErrFieldTaken means that an event already has a field with the name chosen for the broker
// metadata.
var ErrFieldTaken = errors.New("the event has that field already")

// envelope is the broker metadata of a line. A key or a value that is not UTF-8 is written as
// base64.
type envelope struct {
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Time      string `json:"time"`
	Arrival   string `json:"arrival"`
	Subject   string `json:"subject,omitempty"`

	Key       *string `json:"key,omitempty"`
	KeyBase64 []byte  `json:"key_base64,omitempty"`
	// These hold a value that is not a JSON object. A tombstone has neither.
	Value       *string `json:"value,omitempty"`
	ValueBase64 []byte  `json:"value_base64,omitempty"`
}

// encoder adds the metadata beside an event's own fields, so that the same flags work on the
// capture and on the topic.
type encoder struct {
	field  string
	quoted []byte
	event  bytes.Buffer
	line   []byte
}

func newEncoder(field string) *encoder {
	quoted, _ := json.Marshal(field) // a string does not fail
	return &encoder{field: field, quoted: quoted}
}

// encode returns a line that is valid until the next call.
func (e *encoder) encode(r Record) (line []byte, isObject bool, err error) {
	about := envelope{Partition: r.Partition, Offset: r.Offset, Subject: r.Subject, Time: format(r.Time), Arrival: format(r.Arrival)}
	about.Key, about.KeyBase64 = textOrBytes(r.Key)
	e.event.Reset()
	value := withoutBOM(r.Value)
	isObject = utf8.Valid(value) && json.Compact(&e.event, value) == nil && e.event.Bytes()[0] == '{'
	e.line = append(e.line[:0], '{')
	if event := e.event.Bytes(); !isObject {
		about.Value, about.ValueBase64 = textOrBytes(r.Value)
	} else if e.collides(event) {
		return nil, true, fmt.Errorf("partition %d, offset %d: %s: %w", r.Partition, r.Offset, e.quoted, ErrFieldTaken)
	} else if members := event[1 : len(event)-1]; len(members) > 0 {
		e.line = append(append(e.line, members...), ',')
	}
	encoded, err := json.Marshal(about)
	e.line = append(append(append(append(e.line, e.quoted...), ':'), encoded...), "}\n"...)
	return escapeControls(e.line), isObject, err
}

// escapeControls escapes the control characters that JSON allows in a string but a terminal would
// act on.
func escapeControls(line []byte) []byte {
	text := line[:len(line)-1]
	if !bytes.ContainsFunc(text, plain.IsControl) {
		return line
	}
	var escaped []byte
	for _, r := range string(text) {
		if !plain.IsControl(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return append(escaped, '\n')
}

func (e *encoder) collides(event []byte) bool {
	if !bytes.Contains(event, []byte(e.field)) && !bytes.Contains(event, []byte(`\`)) {
		return false
	}
	_, taken := members(event)[e.field]
	return taken
}

func members(object []byte) (byName map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &byName) // it is known to be an object
	return byName
}

func withoutBOM(value []byte) []byte { return bytes.TrimPrefix(value, []byte(intake.BOM)) }

func format(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func textOrBytes(data []byte) (*string, []byte) {
	if data != nil && utf8.Valid(data) {
		return new(string(data)), nil
	}
	return nil, data
}

// likeTime matches a date with a time of day, or an epoch timestamp in any unit from the years 2001
// to 2033.
var likeTime = regexp.MustCompile(`^"\d{4}-\d\d-\d\d[T ]\d\d:|^"?1\d{9}(\d{3}){0,3}(\.\d+)?"?$`)

// timeField returns the field of an object that seems to hold a time, or "" unless there is exactly
// one.
func timeField(object []byte) string {
	fields := members(withoutBOM(object))
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return !likeTime.Match(value) })
	if len(fields) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(fields))[0]
}
