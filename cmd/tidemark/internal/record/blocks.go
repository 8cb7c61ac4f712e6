package record

import (
	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

// blocks gives all records of a scanner in blocks, also those that it can only read one at a time.
type blocks struct {
	scanner scan.Scanner
	buf     *intake.Buffer
	row     scan.Row
	// gathers is how many single records go into the next block. It doubles while none is plain.
	gathers int
	// err has ended the input, after the records of the last block.
	err error
}

// next reports whether there are any more.
func (s *blocks) next(into *scan.Block) bool {
	if into.Reset(len(s.row.Fields)); s.err != nil {
		return false
	}
	if s.scanner.NextBlock(into); into.Rows > 0 {
		s.gathers = 1
		return true
	}
	// A record that has come must not wait for the next, so those at the end of a stream's buffer go alone.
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

// lookAhead lets use read on, and then goes back. Any error on the way comes again, in its turn.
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
