package record

import (
	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

// blocks reads a scanner in blocks. It also gathers the records that the scanner can only read one
// at a time.
type blocks struct {
	scanner scan.Scanner
	buf     *intake.Buffer
	row     scan.Row
	// gathers is how many single records to put in the next block. It doubles for as long as the
	// scanner's fast path finds none.
	gathers int
	// err is the error that ended the input. It applies after the records of the last block.
	err error
}

// next fills a block, and returns false at the end of the input.
func (s *blocks) next(into *scan.Block) bool {
	if into.Reset(len(s.row.Fields)); s.err != nil {
		return false
	}
	if s.scanner.NextBlock(into); into.Rows > 0 {
		s.gathers = 1
		return true
	}
	// On a live input, stop gathering when the buffer runs low, so that a record that has arrived
	// does not wait for the next.
	const enoughBuffered = 4 << 10
	for more := true; more; more = into.Rows < s.gathers && into.Length < batchBytes && (!s.buf.Live() || len(s.buf.Unread()) > enoughBuffered) {
		if s.err = s.scanner.Next(&s.row); s.err != nil {
			break
		}
		into.Add(&s.row)
	}
	s.gathers = min(max(2*s.gathers, 2), scan.BlockRows)
	return into.Rows > 0
}

// lookAhead lets use read further blocks, and then rewinds. It ignores read errors, which recur
// when the input is read for real.
func (s *blocks) lookAhead(use func(more func() *scan.Block)) error {
	if s.err != nil {
		use(func() *scan.Block { return nil })
		return nil
	}
	var ahead *scan.Block
	back := s.scanner.Cursor()
	defer s.buf.Hold(back.Offset)()
	use(func() *scan.Block {
		if ahead == nil {
			ahead = new(scan.Block)
		}
		if s.buf.Overheld() || !s.next(ahead) {
			return nil
		}
		return ahead
	})
	if s.err = nil; ahead == nil {
		return nil
	}
	return s.scanner.MoveTo(back)
}
