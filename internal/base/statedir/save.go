package statedir

import (
	"bufio"
	"errors"
	"io"
	"math/rand/v2"

	"github.com/tidemark/tidemark/internal/base/codec"
)

// Rebase makes the next save a base.
func (d *Dir) Rebase() { d.sizes.Rebase() }

// Save writes a checkpoint by calling write. It asks for a base the first time, after a failure, and once the
// deltas are larger than the last base. Otherwise it asks for a delta. If Save fails, or the process dies during
// it, the previous checkpoint remains valid.
func (d *Dir) Save(write func(io.Writer, codec.Layer) error) error {
	commit, err := d.draft(write)
	if err != nil {
		return err
	}
	return commit()
}

// draft is the first half of Save: it writes a temporary file, without waiting for the disk. commit syncs that
// file and renames it.
func (d *Dir) draft(write func(io.Writer, codec.Layer) error) (commit func() error, err error) {
	sizes, generation := d.sizes, d.generation
	layer, name := sizes.Next(), deltaName(generation, sizes.Deltas+1)
	if d.Rebase(); layer == codec.Base {
		name, generation = baseName, rand.Uint64()|1 // random, so that no leftover delta can be taken for one of this base's
	}
	file, err := d.folder.Open(draftName, anew)
	if err != nil {
		return nil, err
	}
	defer func() {
		if commit == nil { // also after a panic
			file.Close()
			_ = d.folder.Remove(draftName)
		}
	}()
	size, err := writeLayer(file, layer, generation, write)
	if err != nil {
		return nil, err
	}
	return func() error {
		if err := d.publish(file, name); err != nil {
			return err
		}
		sizes.Add(layer, size)
		if d.sizes, d.generation = sizes, generation; layer == codec.Base {
			d.removeOutdated(generation)
		}
		return nil
	}, nil
}

func writeLayer(file File, layer codec.Layer, generation uint64, write func(io.Writer, codec.Layer) error) (size int64, err error) {
	buffered := bufio.NewWriter(file)
	if layer == codec.Base {
		err = codec.Write(buffered, generationFrame, 1, func(e *codec.Encoder) { e.Uint(generation) })
	}
	if err == nil {
		err = write(buffered, layer)
	}
	if err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		return 0, err
	}
	return file.Seek(0, io.SeekCurrent)
}

func (d *Dir) publish(draft File, name string) (err error) {
	if err = errors.Join(draft.Sync(), draft.Close()); err == nil {
		err = d.folder.Rename(draftName, name)
	}
	if err != nil {
		_ = d.folder.Remove(draftName)
		return err
	}
	return d.folder.Sync()
}
