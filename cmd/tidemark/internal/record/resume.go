package record

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/intake"
	"github.com/tidemark/tidemark/snapshot"
)

// resumption is the place in an input at which a reader resumes.
type resumption struct {
	at scan.Cursor
	// foreign is true if the cursor was stored for a different list of names, by format version 1
	// or 2. recoded is true if its offset counts bytes before conversion to UTF-8.
	foreign, recoded bool
}

func (r *Reader) position() position {
	return position{
		at: r.scanner.Cursor(), schema: r.schemaIn(nil), earlierMark: r.earlierMark, blanked: r.blanked, linesBefore: r.linesBefore, had: r.had,
	}
}

// Resume makes the reader continue from a [Batch.Position] that was taken with the same files and
// options. Set newEncoding if the reader that took the position had no Encoding. Call Resume before
// Batches.
func (r *Reader) Resume(saved []byte, newEncoding bool) error {
	if r.Live() {
		return &Error{File: r.file, Err: errors.New("cannot resume a stream; give a file")}
	}
	p, err := r.decodePosition(bytes.NewReader(saved))
	if err != nil {
		return err
	}
	if p.byUse {
		p.had = slices.Repeat([]bool{true}, len(r.had))
	}
	if len(p.linesBefore) > len(r.sources) || len(p.had) != len(r.had) {
		return fmt.Errorf("%w: the saved position is for other input files or columns", snapshot.ErrCorrupt)
	}
	if len(p.linesBefore) > 0 {
		r.setLinesBefore(p.linesBefore)
	}
	r.takeSchema(p.schema)
	r.had, r.hadRecord, r.blanked, r.earlierMark = p.had, true, p.blanked, p.earlierMark
	// Earlier releases detected UTF-16 and UTF-32 without --encoding, so their offsets already
	// count decoded text.
	isWide := r.bufCfg.OwnMark || strings.HasPrefix(fmt.Sprint(r.bufCfg.Encoding), "UTF-16")
	r.resumption = &resumption{at: p.at, foreign: p.byUse, recoded: newEncoding && r.bufCfg.Encoding != nil && !isWide}
	return nil
}

// enter moves a new scanner to the resumption. The file is read again up to that point. It is
// parsed only if the cursor is foreign or recoded.
func (r *Reader) enter(in *intake.Input, scanner scan.Scanner) (err error) {
	r.surveying = true
	defer func() { r.surveying, r.warnings = false, nil }() // the first run has already given these warnings
	if !r.resumption.foreign && !r.resumption.recoded {
		_ = scanner.Next(&r.row) // lets the scanner see what a time looks like; an error recurs later
		return scanner.MoveTo(r.resumption.at)
	}
	records, err := r.countRecords(in)
	for ; records > 0 && err == nil; records-- {
		err = scanner.Next(&r.row)
	}
	return err
}

// countRecords reads the input as the run that stored the cursor did, and returns the number of
// records before the cursor.
func (r *Reader) countRecords(in *intake.Input) (int64, error) {
	bufCfg, scanCfg := r.bufCfg, r.scanCfg
	if r.resumption.recoded {
		encode := func(name string) string {
			stored, _ := r.bufCfg.Encoding.NewEncoder().String(name) // a name that cannot be encoded is simply not found
			return stored
		}
		bufCfg.Encoding, scanCfg.Unnest, scanCfg.Names = nil, encode(scanCfg.Unnest), slices.Clone(scanCfg.Names)
		for i, name := range scanCfg.Names {
			if len(scanCfg.Header) == 0 {
				scanCfg.Names[i] = encode(name)
			}
		}
	}
	scanner, err := r.newScanner(intake.NewBuffer(in, bufCfg), in, scanCfg)
	if err != nil {
		return 0, err
	}
	return scan.CountBefore(scanner, &r.row, r.resumption.at)
}
