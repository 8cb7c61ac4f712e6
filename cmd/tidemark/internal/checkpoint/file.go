package checkpoint

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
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

// File is an output whose length a checkpoint can record. Its old content is kept until the first Write or Claim,
// so a run that fails before then leaves the file as it was.
type File struct {
	file    *os.File
	mark    mark
	claimed bool
}

// Replace opens the files at paths, to be written from their start.
func Replace(paths []string) ([]*File, error) { return openAt(paths, make([]mark, len(paths))) }

func openAt(paths []string, marks []mark) (files []*File, err error) {
	for i, path := range paths {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			closeAll(files)
			return nil, err
		}
		files = append(files, &File{file: file, mark: marks[i]})
	}
	return files, nil
}

func closeAll(files []*File) {
	for _, f := range files {
		f.Close()
	}
}

// Claim truncates the file to what this run has written, or had written at its checkpoint.
func (f *File) Claim() error {
	if f.claimed {
		return nil
	}
	f.claimed = true
	if info, err := f.file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	if err := f.file.Truncate(f.mark.length); err != nil {
		return err
	}
	_, err := f.file.Seek(f.mark.length, io.SeekStart)
	return err
}

func (f *File) Write(p []byte) (int, error) {
	if err := f.Claim(); err != nil {
		return 0, err
	}
	n, err := f.file.Write(p)
	if err != nil {
		return n, err
	}
	return f.mark.Write(p)
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
