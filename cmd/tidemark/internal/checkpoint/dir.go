// Package checkpoint stores the state of "tidemark run" in a directory, together with the lengths of its output
// files, so that a run which is killed at any moment can resume.
package checkpoint

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/statedir"
)

// Dir is a checkpoint directory that this process holds.
type Dir struct {
	path     string
	state    *statedir.Dir
	identity Identity
	saved    manifest // of the checkpoint that this run resumed from
}

// Open makes the directory if need be, and locks it until Close or the end of the process.
func Open(path string, identity Identity) (_ *Dir, err error) {
	d := &Dir{path: path, identity: identity}
	if d.state, err = statedir.Open(path); err != nil {
		return nil, d.named(err)
	}
	return d, nil
}

// Close releases the directory.
func (d *Dir) Close() error { return d.state.Close() }

// Added reports whether this run has a flag that the run which saved the checkpoint did not have.
func (d *Dir) Added(flag string) bool { return d.saved.Flags[flag] != d.identity.Flags[flag] }

func (d *Dir) named(err error) error { return fmt.Errorf("checkpoint %s: %w", d.path, err) }

// Resume opens the files at paths for writing. If there is a checkpoint, it calls restore with the state, and
// truncates the files to their lengths at that checkpoint. It changes no file unless the flags, the input and the
// outputs all match. A file that was still empty at the checkpoint is left alone until [File.Claim].
func (d *Dir) Resume(paths []string, restore func(codec.Layers) error) (files []*File, resumed bool, err error) {
	for _, path := range paths {
		if err := d.checkOutput(path); err != nil {
			return nil, false, d.named(err)
		}
	}
	marks := make([]mark, len(paths))
	resumed, err = d.state.Load(func(saved codec.Layers) (err error) {
		if d.saved, err = readManifest(saved, d.identity, len(paths)); err != nil {
			return err
		}
		marks = d.saved.marks
		return restore(saved)
	})
	for i := 0; err == nil && i < len(paths); i++ {
		err = marks[i].verify(paths[i])
	}
	if err != nil {
		return nil, false, d.named(fmt.Errorf("%w; delete the directory to start again", err))
	}
	files, err = openAt(paths, marks)
	for i := 0; err == nil && i < len(files); i++ {
		if err = statedir.Sync(filepath.Dir(paths[i])); err == nil && marks[i].length > 0 {
			err = files[i].Claim()
		}
	}
	if err != nil {
		closeAll(files)
		return nil, false, err
	}
	return files, resumed, nil
}

func (d *Dir) checkOutput(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file, so it could not be cut back to its length at a checkpoint", path)
	}
	own, _ := os.Stat(d.path)
	parent, _ := os.Stat(filepath.Dir(path)) // SameFile is false for a missing one
	if os.SameFile(own, parent) && statedir.Owns(filepath.Base(path)) {
		return fmt.Errorf("%s is one of its own files; write the output elsewhere", path)
	}
	return nil
}

// Save stores the current lengths of files, and the state that write writes. The last checkpoint of a run is
// stored whole, so that no deltas remain. If Save fails or the process dies, the previous checkpoint stays valid.
func (d *Dir) Save(files []*File, last bool, write func(io.Writer, codec.Layer) error) error {
	if last {
		d.state.Rebase()
	}
	err := d.state.Save(func(w io.Writer, layer codec.Layer) error {
		marks := make([]mark, len(files))
		for i, f := range files {
			if err := f.file.Sync(); err != nil {
				return err
			}
			marks[i] = f.mark
		}
		if err := writeManifest(w, d.identity, marks); err != nil {
			return err
		}
		return write(w, layer)
	})
	if err != nil {
		return d.named(err)
	}
	return nil
}
