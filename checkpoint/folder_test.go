package checkpoint_test

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"

	"github.com/tidemark/tidemark/internal/base/statedir"
)

var errDisk = errors.New("the disk has failed")

// fakeFolder is a directory in memory that can fail at any change, and lose what was not synced.
type fakeFolder struct {
	lock          sync.Mutex
	names, synced map[string]*fakeData
	// Change number failAt fails. If it is fatal, so do all later ones, as if the process had died.
	changes, failAt int
	fatal           bool
}

// fakeData is a file's content, and what a power cut would leave of it for certain.
type fakeData struct{ present, synced []byte }

func newFakeFolder() *fakeFolder {
	return &fakeFolder{names: map[string]*fakeData{}, synced: map[string]*fakeData{}}
}

func (f *fakeFolder) failIn(changes int, fatal bool) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.failAt, f.fatal = f.changes+changes, fatal
}

// change calls whole, or if it is to fail, partly. That may be nil.
func (f *fakeFolder) change(whole, partly func()) error {
	f.lock.Lock()
	defer f.lock.Unlock()
	switch f.changes++; {
	case f.failAt == 0 || f.changes < f.failAt || f.changes > f.failAt && !f.fatal:
		whole()
		return nil
	case f.changes == f.failAt && partly != nil:
		partly()
	}
	return errDisk
}

// cutPower keeps any of the names that were not synced, and of each file any part of the rest, perhaps with a hole.
func (f *fakeFolder) cutPower(random *rand.Rand) {
	all := maps.Clone(f.synced)
	maps.Copy(all, f.names)
	left := map[string]*fakeData{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		data := pick(random, f.names, f.synced)[name]
		if data == nil {
			continue
		}
		kept := slices.Clone(data.synced)
		if rest := len(data.present) - len(kept); rest > 0 {
			kept = slices.Clone(data.present[:len(kept)+pick(random, 0, rest, random.IntN(rest))])
			clear(kept[len(data.synced):][:pick(random, 0, 0, random.IntN(len(kept)-len(data.synced)+1))])
		}
		left[name] = &fakeData{kept, kept}
	}
	f.names, f.synced = left, maps.Clone(left)
}

func (f *fakeFolder) size() (bytes int) {
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, data := range f.names {
		bytes += len(data.present)
	}
	return bytes
}

func (f *fakeFolder) List() ([]string, error) {
	f.lock.Lock()
	defer f.lock.Unlock()
	return slices.Sorted(maps.Keys(f.names)), nil
}

func (f *fakeFolder) Open(name string, flag int) (statedir.File, error) {
	if flag&os.O_CREATE != 0 {
		if err := f.change(func() { f.names[name] = new(fakeData) }, nil); err != nil {
			return nil, err
		}
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.names[name] == nil {
		return nil, fs.ErrNotExist
	}
	return &fakeFile{folder: f, fakeData: f.names[name]}, nil
}

func (f *fakeFolder) Rename(from, to string) error {
	return f.change(func() {
		f.names[to] = f.names[from]
		delete(f.names, from)
	}, nil)
}

func (f *fakeFolder) Remove(name string) error {
	return f.change(func() { delete(f.names, name) }, nil)
}
func (f *fakeFolder) Sync() error  { return f.change(func() { f.synced = maps.Clone(f.names) }, nil) }
func (f *fakeFolder) Close() error { return nil }

type fakeFile struct {
	folder *fakeFolder
	*fakeData
	at int
}

func (f *fakeFile) Read(into []byte) (int, error) {
	if f.at == len(f.present) {
		return 0, io.EOF
	}
	n := copy(into, f.present[f.at:])
	f.at += n
	return n, nil
}

func (f *fakeFile) Write(data []byte) (n int, err error) {
	write := func() { f.present, f.at = append(f.present[:f.at], data[:n]...), f.at+n }
	err = f.folder.change(func() { n = len(data); write() }, func() { n = len(data) / 2; write() })
	return n, err
}

func (f *fakeFile) Seek(offset int64, whence int) (int64, error) {
	if whence == io.SeekStart {
		f.at = 0
	}
	f.at += int(offset)
	return int64(f.at), nil
}

func (f *fakeFile) Truncate(size int64) error {
	return f.folder.change(func() { f.present = slices.Clone(f.present[:size]) }, nil)
}

func (f *fakeFile) Sync() error {
	return f.folder.change(func() { f.synced = slices.Clip(f.present) }, nil)
}
func (f *fakeFile) Close() error { return nil }
