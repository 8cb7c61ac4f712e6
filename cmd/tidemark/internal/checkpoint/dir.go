// Package checkpoint keeps a run's state in a directory, in step with the files
// that the run writes, so that a kill at any moment loses nothing.
package checkpoint

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gofrs/flock"
)

const (
	lockName  = "lock"
	stateName = "checkpoint"
	draftName = "checkpoint.new"
)

// Dir is a checkpoint directory that this process holds.
type Dir struct {
	path     string
	lock     *flock.Flock
	identity Identity
}

// Open makes the directory if need be, and locks it until Close or the end of the process.
func Open(path string, identity Identity) (*Dir, error) {
	d := &Dir{path: path, lock: flock.New(filepath.Join(path, lockName)), identity: identity}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, d.named(err)
	}
	locked, err := d.lock.TryLock()
	if err == nil && !locked {
		err = errors.New("another process is using it")
	}
	if err != nil {
		return nil, d.named(err)
	}
	return d, nil
}

// Close releases the directory.
func (d *Dir) Close() error { return d.lock.Close() }

func (d *Dir) named(err error) error { return fmt.Errorf("checkpoint %s: %w", d.path, err) }

// Resume opens the files at paths for writing. If there is a checkpoint, it
// calls restore with its state and cuts the files back to that moment, but only
// once all is found to match. If there is none, it empties the files.
func (d *Dir) Resume(paths []string, restore func(io.Reader) error) (files []*File, resumed bool, err error) {
	for _, path := range paths {
		if err := d.checkOutput(path); err != nil {
			return nil, false, d.named(err)
		}
	}
	marks, err := d.read(len(paths), restore)
	resumed = !errors.Is(err, fs.ErrNotExist)
	if !resumed {
		marks, err = make([]mark, len(paths)), nil
	}
	for i := 0; err == nil && i < len(paths); i++ {
		err = marks[i].verify(paths[i])
	}
	if err != nil {
		return nil, false, d.named(fmt.Errorf("%w; delete the directory to start again", err))
	}
	for i, path := range paths {
		file, err := openAt(path, marks[i])
		if err != nil {
			for _, opened := range files {
				opened.Close()
			}
			return nil, false, err
		}
		files = append(files, file)
	}
	return files, resumed, nil
}

func (d *Dir) checkOutput(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file, so it could not be cut back", path)
	}
	own, _ := os.Stat(d.path)
	parent, _ := os.Stat(filepath.Dir(path)) // one that is missing is not the same
	if os.SameFile(own, parent) && slices.Contains([]string{lockName, stateName, draftName}, filepath.Base(path)) {
		return fmt.Errorf("%s is one of its own files", path)
	}
	return nil
}

func (d *Dir) read(files int, restore func(io.Reader) error) ([]mark, error) {
	state, err := os.Open(filepath.Join(d.path, stateName))
	if err != nil {
		return nil, err
	}
	defer state.Close()
	buffered := bufio.NewReader(state)
	marks, err := readManifest(buffered, d.identity, files)
	if err != nil {
		return nil, err
	}
	return marks, restore(buffered)
}

// Save replaces the checkpoint with state and the present length of files. If
// it fails, or the process dies in it, the last checkpoint stays good.
func (d *Dir) Save(files []*File, state []byte) error {
	draft := filepath.Join(d.path, draftName)
	err := d.writeDraft(draft, files, state)
	if err == nil {
		err = os.Rename(draft, filepath.Join(d.path, stateName))
	}
	if err == nil {
		err = syncDir(d.path)
	}
	if err != nil {
		os.Remove(draft)
		return d.named(err)
	}
	return nil
}

func (d *Dir) writeDraft(path string, files []*File, state []byte) error {
	marks := make([]mark, len(files))
	for i, f := range files {
		if err := f.file.Sync(); err != nil {
			return err
		}
		marks[i] = f.mark
	}
	draft, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = writeManifest(draft, d.identity, marks); err == nil {
		_, err = draft.Write(state)
	}
	return errors.Join(err, draft.Sync(), draft.Close())
}

// syncDir makes the names in a directory outlast a power cut. Windows has no such call.
func syncDir(path string) error {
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
