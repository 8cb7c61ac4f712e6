package tape

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
)

// spool is a temporary file of columns. Only this process reads it, so they are stored as they lie in memory.
type spool struct {
	file     *os.File
	size     int64
	tried    bool
	unlinked bool
	failure  atomic.Pointer[error]
}

// extent is the place of a column of n items.
type extent struct {
	offset int64
	n      int
}

// pointerless are the items whose bytes are all that there is to them.
type pointerless interface {
	Entry | eventtime.Time | uint32 | byte
}

func bytesOf[T pointerless](column []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(column))), len(column)*int(unsafe.Sizeof(*new(T))))
}

// open reports whether there is a file. A container may have no place for one, and then memory has to do.
func (s *spool) open() bool {
	if !s.tried {
		if file, err := os.CreateTemp("", "tidemark-recording-"); err == nil {
			// Where an open file can be removed, not even a kill leaves it behind.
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
		s.failure.CompareAndSwap(nil, new(fmt.Errorf("the recording's temporary file failed, and TMPDIR can name another folder for it: %w", err)))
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
