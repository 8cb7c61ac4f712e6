package capture

import (
	"errors"
	"io/fs"
	"os"
)

// File is an output file that is truncated only by the first write, so that a capture that fails
// early does not destroy a previous one.
type File struct {
	file           *os.File
	isNew, written bool
}

// OpenFile opens or creates the file at once, so that a bad path is reported before the capture
// starts.
func OpenFile(name string) (*File, error) {
	_, missing := os.Lstat(name)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	return &File{file: file, isNew: errors.Is(missing, fs.ErrNotExist)}, err
}

func (f *File) Write(p []byte) (int, error) {
	if !f.written {
		f.written = true
		if info, err := f.file.Stat(); err == nil && info.Mode().IsRegular() {
			if err := f.file.Truncate(0); err != nil {
				return 0, err
			}
		}
	}
	return f.file.Write(p)
}

// Close closes the file, and removes it if OpenFile created it and nothing was written.
func (f *File) Close() error {
	if err := f.file.Close(); err != nil || f.written || !f.isNew {
		return err
	}
	return os.Remove(f.file.Name())
}
