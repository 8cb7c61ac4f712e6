// Package rows writes a job's results as a table, as CSV or as JSON Lines. It escapes keys and values, so that
// they cannot act as commands to a terminal or as formulas in a spreadsheet.
package rows

import (
	"cmp"
	"strconv"
	"time"

	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
)

// Options say what the rows hold. Only Job is required.
type Options struct {
	Job *job.Job
	// Keys is the number of key columns. With several, a key is an array.
	Keys int
	// KeyNames, if given, replaces the column "key" by one column for each name.
	KeyNames []string
	// Unguarded leaves out the apostrophe that keeps a spreadsheet from computing CSV text.
	Unguarded bool
	// Zone is that of the printed times. The default is UTC.
	Zone *time.Location
	// Steps adds a first column with Writer.Step.
	Steps bool
	// Terminal escapes control characters in CSV, as the other formats always do.
	Terminal bool
	// Color marks a table's header and the kinds of its rows.
	Color bool
}

// Encoder turns results into text. It is not safe for concurrent use.
type Encoder struct {
	options    Options
	start, end timeColumn
	hasSeq     bool
	// windows holds the names of the definitions. The first is empty, for rows of the kind silence.
	windows []string
	// The fixed JSON text that starts a row of each definition, and that precedes each key column and each value.
	windowFields, keyFields, valueFields [][]byte
	scratch                              []byte
}

// NewEncoder returns an encoder of o.Job's results.
func NewEncoder(o Options) *Encoder {
	times := timeColumn{zone: cmp.Or(o.Zone, time.UTC)}
	e := &Encoder{options: o, start: times, end: times}
	e.windows = append([]string{""}, o.Job.Windows...)
	for i, name := range e.windows {
		e.windowFields = append(e.windowFields, job.AppendString([]byte(`"window":`), name))
		e.hasSeq = e.hasSeq || o.Job.IsCount(i+slicer.NoWindow)
	}
	for _, name := range o.KeyNames {
		e.keyFields = append(e.keyFields, append(job.AppendString([]byte(","), name), ':'))
	}
	for _, name := range o.Job.Aggregates {
		e.valueFields = append(e.valueFields, append(job.AppendString([]byte(","), name), ':'))
	}
	return e
}

// cellKind says how a cell of a table or of CSV must be treated.
type cellKind uint8

const (
	userText cellKind = iota // may hold anything
	ownText                  // needs no quotes or escapes
	number                   // as ownText; empty for null
)

// header returns the names of the columns that eachCell fills.
func (e *Encoder) header() []string {
	var names []string
	if e.options.Steps {
		names = append(names, "step")
	}
	if names = append(names, "window"); e.keyFields == nil {
		names = append(names, "key")
	}
	names = append(append(names, e.options.KeyNames...), "start", "end", "kind")
	if e.hasSeq {
		names = append(names, "seq")
	}
	return append(names, e.options.Job.Aggregates...)
}

// eachCell calls put with each cell of r's row. The text is valid during the call.
func (e *Encoder) eachCell(step int, r job.Result, put func(text []byte, kind cellKind)) {
	built := func(text []byte, kind cellKind) {
		e.scratch = text[:0]
		put(text, kind)
	}
	if e.options.Steps {
		built(strconv.AppendInt(e.scratch, int64(step), 10), number)
	}
	built(append(e.scratch, e.windows[r.Index-slicer.NoWindow]...), userText)
	switch {
	case e.keyFields != nil:
		for _, part := range job.SplitKey(r.Key, len(e.keyFields)) {
			built(append(e.scratch, part...), userText)
		}
	case e.options.Keys > 1:
		built(e.AppendKey(e.scratch, r.Key), userText)
	default:
		built(append(e.scratch, r.Key...), userText)
	}
	put(e.start.format(r.Start), ownText)
	put(e.end.format(r.End), ownText)
	built(append(e.scratch, r.Kind.String()...), ownText)
	if e.options.Job.IsCount(r.Index) {
		built(strconv.AppendInt(e.scratch, r.Seq, 10), number)
	} else if e.hasSeq {
		put(nil, number)
	}
	for _, v := range r.Value {
		kind := number
		if v.List != nil || v.Cell.Kind == cell.Text && !v.Wide {
			kind = userText
		}
		built(job.AppendPlain(e.scratch, v), kind)
	}
	for range len(e.valueFields) - len(r.Value) { // a retraction has no values
		put(nil, number)
	}
}
