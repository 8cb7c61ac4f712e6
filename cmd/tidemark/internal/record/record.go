// Package record reads events from CSV, JSON, logs and Parquet, by the rules of docs/input.md.
//
// Bytes become text in package intake, records and their fields in package scan,
// and times and numbers in packages stamp and number. This package gives each column its
// type, joins those steps for a block of rows at a time, and runs them on a goroutine of its own:
//
//	r, err := record.Open(paths, options)
//	...
//	defer r.Close()
//	for batch := range r.Batches() {
//		for i, event := range batch.Events {
//			use(event, batch.Cells(i))
//		}
//	}
//	return r.Err()
package record

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// Event is one record of the input.
type Event struct {
	// Line is where the record starts, from 1. It counts on through several inputs: see Reader.Locate.
	Line          int64
	Time, Arrival eventtime.Time
	// Key is the text of the key column, or of several: see job.SplitKey. It shares its
	// memory with the keys round it, so whoever keeps it for long should copy it.
	Key string
	// Source is the text of that column. A filtered record has it too.
	Source string
	// Filtered says that --where leaves it out. It then has no key or cells, and its Time is MinTime if that cannot be read.
	Filtered bool
	// Err, if set, says why the record cannot be read. The rest of the input may be fine.
	Err *Error
}

// Batch is a run of events, in the order of the input.
type Batch struct {
	Events []Event
	// Warnings are for the user. Each kind comes once.
	Warnings []string
	// Remarks are for the summary. They tell of what was decided about the input, such as a change of year.
	Remarks []string
	// Blanked counts the cells so far that Options.NullBad has made missing.
	Blanked int64

	width    int
	cells    []cell.Cell
	raw      []byte
	rawEnds  []int
	position []byte
}

// Cells returns the values of event i, one for each of Options.Columns.
func (b *Batch) Cells(i int) []cell.Cell { return b.cells[i*b.width : (i+1)*b.width : (i+1)*b.width] }

// AllCells returns those of one event after the other.
func (b *Batch) AllCells() []cell.Cell { return b.cells[:len(b.Events)*b.width] }

// Raw returns the record of event i as it was written. It is nil without
// Options.KeepRaw.
func (b *Batch) Raw(i int) []byte {
	if len(b.rawEnds) == 0 {
		return nil
	}
	start := 0
	if i > 0 {
		start = b.rawEnds[i-1]
	}
	return b.raw[start:b.rawEnds[i]:b.rawEnds[i]]
}

// Position returns the place after this batch, for [Reader.Resume]. It is safe
// to keep. It is nil if the input is live, and without Options.KeepPositions.
func (b *Batch) Position() []byte { return b.position }

func (b *Batch) addRaw(text []byte) {
	b.raw = append(b.raw, text...)
	b.rawEnds = append(b.rawEnds, len(b.raw))
}

func (b *Batch) reset() {
	*b = Batch{Events: b.Events[:0], width: b.width, cells: b.cells, raw: b.raw[:0], rawEnds: b.rawEnds[:0]}
}
