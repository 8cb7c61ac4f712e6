// Package record reads events from CSV, JSON, logs and Parquet, by the rules in docs/input.md.
//
// Package intake turns bytes into text, package scan splits that into records and fields, and
// packages stamp and number parse times and numbers. This package gives each column its type,
// applies those steps to a block of rows at a time, and runs them on a separate goroutine:
//
//	r, err := record.Open(paths, options)
//	...
//	defer r.Close()
//	for batch := range r.Batches() {
//		for i := range batch.Len() {
//			use(batch.At(i), batch.Cells(i))
//		}
//	}
//	return r.Err()
package record

// Batch is a run of events, in the order of the input.
type Batch struct {
	Events
	// Warnings are for the user. Each kind comes once.
	Warnings []string
	// Remarks are for the run's summary. They report decisions about the input, such as a change of
	// year.
	Remarks []string
	// Blanked is the running total of unreadable cells that Options.NullBad has turned into nulls.
	Blanked int64

	raw      []byte
	rawEnds  []int
	position []byte
}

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
	b.Truncate(0)
	*b = Batch{Events: b.Events, raw: b.raw[:0], rawEnds: b.rawEnds[:0]}
}
