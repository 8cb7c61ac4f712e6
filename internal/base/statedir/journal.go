package statedir

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/tidemark/tidemark/internal/base/codec"
)

// logFrame is the subject of the first frame in each checkpoint of a journal. The frame holds the number of the
// log segment that follows the checkpoint. This text is stored, and must not change.
const logFrame = "a service with a log, which checkpoint.Serve opens"

// Journal is a directory of checkpoints, with a log of the records that follow the last one. Each checkpoint
// starts a new segment of the log. It is for one goroutine, and after any error it writes nothing more.
type Journal struct {
	// LeastLog is the size in bytes that the log must reach before it makes a checkpoint due.
	LeastLog int64

	dir     Dir
	segment uint64 // the one that takes records, or 0 if there is no log yet
	current File
	logged  int64 // bytes since the last checkpoint
	err     error

	// While a checkpoint is being committed, dir and next belong to the goroutine that does that.
	committed chan error
	next      File // the next segment, made ahead of time
}

// NewJournal returns the journal in a folder. Call Load, Records and Checkpoint before the first Append.
func NewJournal(folder Folder) *Journal { return &Journal{LeastLog: 8 << 20, dir: Dir{folder: folder}} }

// Load calls read with the last checkpoint, if there is one. hasLog is false if a plain Dir wrote it.
func (j *Journal) Load(read func(saved codec.Layers, hasLog bool) error) error {
	if err := j.dir.folder.Sync(); err != nil { // a killed process may have left files whose names are not durable yet
		return err
	}
	_, err := j.dir.Load(func(saved codec.Layers) error {
		var first bytes.Buffer
		frame, err := codec.Open(io.TeeReader(saved, &first))
		if err != nil {
			return err
		}
		if frame.Subject != logFrame {
			saved.Reader = io.MultiReader(&first, saved.Reader)
			return read(saved, false)
		}
		// If this is not the first Load, Records may already have moved on to a later segment.
		if err := frame.Decode(logFrame, func(d *codec.Decoder) { j.segment = max(j.segment, d.Uint()) }); err != nil {
			return err
		}
		return read(saved, true)
	})
	return err
}

// Append writes a record, and returns once it is synced to disk.
func (j *Journal) Append(record []byte) error { return j.write(record, false) }

// write syncs each record before the next is written, so only the last one can be torn.
func (j *Journal) write(record []byte, endsSegment bool) error {
	if j.poll(); j.err == nil {
		j.err = writeRecord(j.current, j.segment, record, endsSegment)
	}
	if j.err == nil {
		j.err, j.logged = j.current.Sync(), j.logged+int64(len(record)+recordOverhead)
	}
	return j.err
}

// poll reports whether no checkpoint is being committed.
func (j *Journal) poll() (idle bool) {
	if len(j.committed) > 0 {
		_ = j.Wait() // it stores the error in j.err
	}
	return j.committed == nil
}

// Wait returns once the last checkpoint is on the disk.
func (j *Journal) Wait() error {
	if j.committed != nil {
		j.err, j.committed = cmp.Or(j.err, <-j.committed), nil
	}
	return j.err
}

// Due reports whether it is time for a checkpoint: none is being committed, and either overdue is set, or the log
// has reached LeastLog and twice the size of the last checkpoint. That amortises the cost of checkpoints.
func (j *Journal) Due(overdue bool) bool {
	return j.poll() && (overdue || j.logged >= max(j.LeastLog, 2*j.dir.sizes.Last))
}

// Checkpoint appends a record, which may be empty, and then calls write for the state after that record. It does
// not wait for the checkpoint to reach the disk: another goroutine syncs it and removes the older segments, while
// Append continues in a new segment.
func (j *Journal) Checkpoint(record []byte, write func(io.Writer, codec.Layer) error) error {
	if j.Wait() == nil && j.next == nil {
		j.err = j.prepare(j.segment + 1)
	}
	if j.err == nil && j.current != nil && j.write(record, true) == nil {
		j.err, j.current = j.current.Close(), nil
	}
	if j.err != nil {
		return j.err
	}
	segment := j.segment + 1
	j.segment, j.current, j.next, j.logged = segment, j.next, nil, 0
	commit, err := j.dir.draft(func(w io.Writer, layer codec.Layer) error {
		if err := codec.Write(w, logFrame, 1, func(e *codec.Encoder) { e.Uint(segment) }); err != nil {
			return err
		}
		return write(w, layer)
	})
	if j.err = err; err != nil {
		return err
	}
	committed := make(chan error, 1)
	j.committed = committed
	go func() {
		err := commit()
		if err == nil {
			j.trim(segment)
			err = j.prepare(segment + 1)
		}
		committed <- err
	}()
	return nil
}

func (j *Journal) prepare(segment uint64) error {
	next, err := j.dir.folder.Open(segmentName(segment), anew)
	if err != nil {
		return err
	}
	j.next = next
	return j.dir.folder.Sync()
}

// trim removes the segments before first. It ignores errors, since a leftover segment does no harm.
func (j *Journal) trim(first uint64) {
	segments, _ := j.segments()
	for _, segment := range segments {
		if segment < first {
			_ = j.dir.folder.Remove(segmentName(segment))
		}
	}
}

// Close waits for the last checkpoint, and releases the directory. It returns the journal's error.
func (j *Journal) Close() error {
	err := j.Wait()
	for _, file := range []File{j.current, j.next} {
		if file != nil {
			file.Close() // its contents are already synced
		}
	}
	return errors.Join(err, j.dir.Close())
}
