package checkpoint

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tidemark/tidemark/internal/base/statedir"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// mark is how much has been written to a file, and the checksum of it.
type mark struct {
	length int64
	sum    uint32
}

func (m *mark) Write(p []byte) (int, error) {
	m.length, m.sum = m.length+int64(len(p)), crc32.Update(m.sum, castagnoli, p)
	return len(p), nil
}

// verify checks that the file at path starts with the bytes that m describes.
func (m mark) verify(path string) error {
	if m.length == 0 {
		return nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the output %s is gone", path)
	} else if err != nil {
		return err
	}
	defer file.Close()
	var found mark
	if _, err := io.Copy(&found, io.LimitReader(file, m.length)); err != nil {
		return err
	}
	if found != m {
		return fmt.Errorf("the output %s does not start with the %d bytes written to it", path, m.length)
	}
	return nil
}

// File is an output whose length a checkpoint records.
type File struct {
	file *os.File
	mark mark
}

// openAt opens a file, and cuts off what was written after m.
func openAt(path string, m mark) (*File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err = file.Truncate(m.length); err == nil {
		_, err = file.Seek(m.length, io.SeekStart)
	}
	if err == nil {
		err = statedir.Sync(filepath.Dir(path))
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &File{file, m}, nil
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if err != nil {
		return n, err
	}
	return f.mark.Write(p)
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
