package statedir

import (
	"bufio"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tidemark/tidemark/internal/base/codec"
)

// Rebase makes the next save a base.
func (d *Dir) Rebase() { d.sizes.Rebase() }

// Save adds the layer that write writes. It asks for a base at first, after a failure, and once the deltas
// outweigh the last one, which so pay for it. If it fails, or the process dies in it, the last save stays good.
func (d *Dir) Save(write func(io.Writer, codec.Layer) error) error {
	sizes := d.sizes
	if d.Rebase(); sizes.Next() == codec.Base {
		return d.saveBase(write)
	}
	size, err := d.commit(deltaName(d.generation, d.deltas+1), func(w io.Writer) error { return write(w, codec.Delta) })
	if err == nil {
		sizes.Add(codec.Delta, size)
		d.sizes, d.deltas = sizes, d.deltas+1
	}
	return err
}

func (d *Dir) saveBase(write func(io.Writer, codec.Layer) error) error {
	generation := rand.Uint64() | 1 // so no delta that was left behind can pass for one of its own
	size, err := d.commit(baseName, func(w io.Writer) error {
		if err := codec.Write(w, generationFrame, 1, func(e *codec.Encoder) { e.Uint(generation) }); err != nil {
			return err
		}
		return write(w, codec.Base)
	})
	if err != nil {
		return err
	}
	d.generation, d.deltas = generation, 0
	d.sizes.Add(codec.Base, size)
	d.removeOutdated(generation)
	return nil
}

// commit gives a file its name once it is whole and on the disk.
func (d *Dir) commit(name string, write func(io.Writer) error) (size int64, err error) {
	draft, err := os.Create(filepath.Join(d.path, draftName))
	if err != nil {
		return 0, err
	}
	buffered := bufio.NewWriter(draft)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		size, err = draft.Seek(0, io.SeekCurrent)
	}
	if err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), filepath.Join(d.path, name))
	}
	if err != nil {
		os.Remove(draft.Name())
		return 0, err
	}
	return size, Sync(d.path)
}

// Sync makes the names in a directory outlast a power cut. Windows has no such call.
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
