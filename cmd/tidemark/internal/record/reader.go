package record

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

const (
	batchEvents = 4096
	batchBytes  = 512 << 10
	// batchesAhead is how many batches may wait for the consumer.
	batchesAhead = 4
)

// Reader reads the events of one input.
type Reader struct {
	in     *intake.Input
	closer io.Closer // nil unless Open opened it
	start  sync.Once
	out    chan *Batch
	ctx    context.Context
	cancel context.CancelFunc
	err    error // set before out is closed

	// The rest belongs to the goroutine, once it has started.
	*converter
	buf      *intake.Buffer
	scanCfg  scan.Config
	scanner  scan.Scanner
	resumeAt *scan.Cursor
	keepRaw  bool
	block    scan.Block
	left     declined
	// Beside those that wait, one batch is being filled and one consumed.
	ring   [batchesAhead + 2]Batch
	batch  *Batch
	sent   int
	volume int // bytes of the records in batch
}

// Open returns a reader of the file at path, or of standard input if path is "" or "-".
func Open(path string, o Options) (*Reader, error) {
	if path == "" || path == "-" {
		return NewReader("stdin", os.Stdin, o)
	}
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &Error{File: path, Err: pathErr.Err}
	}
	r, err := NewReader(path, file, o)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r.closer = file
	return r, nil
}

// NewReader returns a reader of src, which messages call name. It checks the
// options, and reads nothing yet.
func NewReader(name string, src io.Reader, o Options) (*Reader, error) {
	conv, err := newConverter(name, &o)
	if err != nil {
		return nil, err
	}
	r := &Reader{in: intake.NewInput(src), out: make(chan *Batch, batchesAhead), converter: conv, keepRaw: o.KeepRaw}
	if r.scanCfg, err = o.scanConfig(conv.warnAtLine); err != nil {
		return nil, err
	}
	sourceCfg, err := o.sourceConfig()
	if err != nil {
		return nil, err
	}
	sourceCfg.BeforeWait = r.deliver
	r.buf = intake.NewBuffer(r.in, sourceCfg)
	for i := range r.ring {
		r.ring[i].width = len(o.Columns)
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r, nil
}

// Batches starts reading, and returns the channel of the batches. A batch is
// valid until the next receive. From a live input, events are delivered before
// each wait for more. When the channel is closed, check [Reader.Err].
func (r *Reader) Batches() <-chan *Batch {
	r.start.Do(func() { go r.run() })
	return r.out
}

// Err returns what ended the input early, if anything did. Call it only once
// the channel of batches is closed.
func (r *Reader) Err() error { return r.err }

// Close stops the reading. A read of standard input cannot be interrupted, so
// the goroutine lasts until that returns.
func (r *Reader) Close() error {
	r.cancel()
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

// Live reports whether the input is a stream, and not a file.
func (r *Reader) Live() bool { return r.in.Live() }

// Progress returns the bytes read, as they are stored, and their total, or 0 if
// the input is live. Any goroutine may call it.
func (r *Reader) Progress() (done, total int64) { return r.in.Progress() }

// Fingerprint returns a hash of the whole file, which it reads. It fails if the input is live.
func (r *Reader) Fingerprint() (string, error) {
	hash, err := r.in.Fingerprint()
	if err != nil {
		return "", &Error{File: r.file, Err: err}
	}
	return hash, nil
}

func (r *Reader) run() {
	defer close(r.out)
	r.nextBatch()
	err := r.readAll()
	if !errors.Is(err, io.EOF) {
		r.scanner = nil // it is not between records, so it has no position
		if _, placed := errors.AsType[*Error](err); !placed {
			err = &Error{File: r.file, Line: r.row.Line, Err: err}
		}
		r.err = err
	}
	r.deliver()
}

func (r *Reader) readAll() error {
	scanner, err := scan.New(r.buf, r.scanCfg)
	if r.resumeAt != nil && errors.Is(err, io.EOF) {
		return intake.ErrShorter
	} else if r.resumeAt != nil && err == nil {
		r.takeWarnings() // they were given the first time
		err = scanner.MoveTo(*r.resumeAt)
	}
	if err != nil {
		return err
	}
	r.scanner = scanner
	r.setSeparator(scanner.Separator())
	for r.ctx.Err() == nil {
		if err := r.fillBatch(); err != nil {
			return err
		}
		r.deliver()
	}
	return fs.ErrClosed
}

func (r *Reader) fillBatch() error {
	for len(r.batch.Events)+scan.BlockRows <= batchEvents && r.volume < batchBytes {
		var bad *Error
		if r.scanner.NextBlock(&r.block); r.block.Rows > 0 {
			bad = r.addBlock()
		} else if err := r.scanner.Next(&r.row); err != nil {
			return err
		} else {
			bad = r.addRow()
		}
		if bad != nil {
			return r.settle(bad)
		}
	}
	return nil
}

// addRow adds r.row to the batch, unless it is ambiguous: then it returns that error.
func (r *Reader) addRow() *Error {
	b := r.batch
	n := len(b.Events)
	b.Events = b.Events[:n+1]
	if bad := r.convertRow(n); bad != nil {
		return bad
	}
	if r.volume += len(r.row.Text); r.keepRaw {
		b.addRaw(r.row.Text)
	}
	return nil
}

// addBlock adds r.block to the batch, as addRow would each of its rows.
func (r *Reader) addBlock() *Error {
	b, block := r.batch, &r.block
	n := len(b.Events)
	b.Events = b.Events[:n+block.Rows]
	r.convertBlock(block, b.Events[n:], b.cells[n*b.width:], &r.left)
	for i, left := range r.left[:block.Rows] {
		if left {
			block.Row(i, &r.row)
			if bad := r.convertRow(n + i); bad != nil {
				return bad
			}
		}
		if r.keepRaw {
			b.addRaw(block.Text(i))
		}
	}
	r.volume += block.Length
	return nil
}

// convertRow makes r.row event n of the batch. If it is ambiguous, the batch ends before it.
func (r *Reader) convertRow(n int) *Error {
	event, cells := &r.batch.Events[n], r.batch.Cells(n)
	event.Line, event.Err = r.row.Line, nil
	switch bad := r.convert(event, cells); {
	case bad == nil:
	case errors.Is(bad, ErrAmbiguous):
		r.batch.Events = r.batch.Events[:n]
		return bad
	default:
		*event = Event{Line: r.row.Line, Err: bad}
		clear(cells)
	}
	return nil
}

// deliver sends the batch, unless it is empty, and starts another.
func (r *Reader) deliver() {
	b := r.batch
	if b.Warnings = r.takeWarnings(); len(b.Events) == 0 && len(b.Warnings) == 0 {
		return
	}
	if r.scanner != nil && !r.Live() {
		b.position = r.encodePosition(r.scanner.Cursor())
	}
	select {
	case r.out <- b:
		r.sent++
	case <-r.ctx.Done():
	}
	r.nextBatch()
}

func (r *Reader) nextBatch() {
	b := &r.ring[r.sent%len(r.ring)]
	if b.Events == nil {
		b.Events, b.cells = make([]Event, 0, batchEvents), make([]cell.Cell, batchEvents*b.width)
	}
	b.reset()
	r.batch, r.volume = b, 0
}
