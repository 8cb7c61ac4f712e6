package tape

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
)

// spool is a temporary file of columns. Only this process reads it, so the columns are written in
// their in-memory layout.
type spool struct {
	file     *os.File
	size     int64
	tried    bool
	unlinked bool
	failure  atomic.Pointer[error]
}

// extent is the location in the file of a column of n items.
type extent struct {
	offset int64
	n      int
}

// pointerless lists the types that hold no pointers, and so can be written as raw bytes.
type pointerless interface {
	Entry | eventtime.Time | uint32 | byte
}

func bytesOf[T pointerless](column []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(column))), len(column)*int(unsafe.Sizeof(*new(T))))
}

// open creates the file on first use, and reports whether it exists. A container may have no
// writable temporary folder, and the events then stay in memory.
func (s *spool) open() bool {
	if !s.tried {
		if file, err := os.CreateTemp("", "tidemark-recording-"); err == nil {
			// Unlink the file at once where the OS allows it, so that even a kill leaves nothing
			// behind.
			s.file, s.unlinked = file, os.Remove(file.Name()) == nil
		}
		s.tried = true
	}
	return s.file != nil
}

func put[T pointerless](s *spool, column []T) extent {
	where, data := extent{s.size, len(column)}, bytesOf(column)
	_, err := s.file.WriteAt(data, s.size)
	s.size += int64(len(data))
	s.fail(err)
	return where
}

func get[T pointerless](s *spool, where extent, into []T) []T {
	into = slices.Grow(into[:0], where.n)[:where.n]
	if _, err := s.file.ReadAt(bytesOf(into), where.offset); err != nil {
		clear(into)
		s.fail(err)
	}
	return into
}

func (s *spool) fail(err error) {
	if err != nil {
		s.failure.CompareAndSwap(nil, new(fmt.Errorf("the recording's temporary file failed: %w; set TMPDIR to use another folder", err)))
	}
}

func (s *spool) err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	if err := s.file.Close(); err != nil || s.unlinked {
		return err
	}
	return os.Remove(s.file.Name())
}
