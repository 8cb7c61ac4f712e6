package statedir

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// Folder is a directory that this process has to itself. Tests substitute one that fails, and that loses what was
// not synced.
type Folder interface {
	List() (names []string, err error)
	// Open takes the flags of os.OpenFile.
	Open(name string, flag int) (File, error)
	Rename(from, to string) error
	Remove(name string) error
	// Sync makes the creation, renaming and removal of files durable.
	Sync() error
	// Close releases the directory.
	Close() error
}

// File is like an os.File.
type File interface {
	io.ReadWriteCloser
	io.Seeker
	Sync() error
	Truncate(size int64) error
}

const anew = os.O_RDWR | os.O_CREATE | os.O_TRUNC

// Lock makes a directory if need be, and locks it until Close or the end of the process.
func Lock(path string) (Folder, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	_ = Sync(filepath.Dir(filepath.Clean(path))) // best effort: the parent may not be readable
	lock := flock.New(filepath.Join(path, lockName))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = errors.New("another process is using it")
	}
	if err != nil {
		return nil, err
	}
	return diskFolder{path, lock}, nil
}

type diskFolder struct {
	path string
	lock *flock.Flock
}

func (f diskFolder) List() (names []string, err error) {
	entries, err := os.ReadDir(f.path)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (f diskFolder) Open(name string, flag int) (File, error) {
	return os.OpenFile(filepath.Join(f.path, name), flag, 0o666)
}

func (f diskFolder) Rename(from, to string) error {
	return os.Rename(filepath.Join(f.path, from), filepath.Join(f.path, to))
}

func (f diskFolder) Remove(name string) error { return os.Remove(filepath.Join(f.path, name)) }
func (f diskFolder) Sync() error              { return Sync(f.path) }
func (f diskFolder) Close() error             { return f.lock.Close() }

// Sync makes a directory's entries durable. It does nothing on Windows, which has no such call.
func Sync(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
