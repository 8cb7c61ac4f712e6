package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

const (
	batchEvents = 4096
	batchBytes  = 512 << 10
	// batchesAhead is how many batches may wait for the consumer.
	batchesAhead = 4
)

// Reader reads the events of some inputs, one after the other.
type Reader struct {
	files
	start  sync.Once
	out    chan *Batch
	ctx    context.Context
	cancel context.CancelFunc
	err    error // set before out is closed

	// The rest belongs to the goroutine, once it has started.
	*converter
	bufCfg  intake.Config
	scanCfg scan.Config
	blocks
	block scan.Block
	// keepsPositions is Options.KeepPositions. resumption is nil unless the current input resumes
	// from a position.
	keepsPositions bool
	resumption     *resumption
	// had records which of the wanted names have occurred in any record. lack is the latest error
	// about a name that a file lacked.
	had       []bool
	hadRecord bool
	lack      *scan.Lack
	// lineBase is the number of lines in the earlier inputs, and lastLine is the line of this
	// input's latest record.
	lineBase, lastLine int64

	// The ring holds the waiting batches, one that is being filled, and one that is being consumed.
	ring   [batchesAhead + 2]Batch
	batch  *Batch
	sent   int
	volume int // bytes of the records in batch
}

// Open returns a reader of the files at paths. Standard input is "-", or no path at all.
func Open(paths []string, o Options) (*Reader, error) {
	sources := make([]source, max(len(paths), 1))
	for i, path := range append(slices.Clip(paths), "-")[:len(sources)] {
		var err error
		if sources[i], err = fileSource(path); err != nil {
			return nil, err
		}
	}
	return newReader(sources, o)
}

// NewReader returns a reader of src, which error messages call name. It checks the options, but
// reads nothing yet.
func NewReader(name string, src io.Reader, o Options) (*Reader, error) {
	return newReader([]source{streamSource(name, src)}, o)
}

func newReader(sources []source, o Options) (*Reader, error) {
	conv, err := newConverter(&o, nil)
	if err != nil {
		return nil, err
	}
	r := &Reader{out: make(chan *Batch, batchesAhead), converter: conv, had: make([]bool, len(conv.read)), keepsPositions: o.KeepPositions}
	conv.file = sources[0].name
	r.sources, r.files.live, r.linesBefore = sources, anyLive(sources), []int64{0}
	if r.scanCfg, err = o.scanConfig(conv, conv.read); err != nil {
		return nil, err
	}
	if r.bufCfg, err = o.sourceConfig(); err != nil {
		return nil, err
	}
	r.scanCfg.MayLack, r.bufCfg.BeforeWait = r.Several(), r.deliver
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
	return nil
}

func (r *Reader) run() {
	defer close(r.out)
	r.nextBatch()
	if err := r.readSources(); err != nil {
		r.scanner = nil // the scanner stopped inside a record, so it has no valid position
		if _, placed := errors.AsType[*Error](err); !placed {
			err = &Error{File: r.file, Line: r.row.Line, Err: err}
		}
		r.err = err
	}
	r.deliver()
}

func (r *Reader) readSources() error {
	for {
		current := len(r.linesBefore) - 1
		r.file, r.lineBase, r.lastLine, r.row.Line = r.sources[current].name, r.linesBefore[current], 0, 0
		err := r.sources[current].with(r.ctx, r.readSource)
		if lack, lacks := errors.AsType[*scan.Lack](err); lacks {
			r.lack = lack
		} else if !errors.Is(err, io.EOF) {
			return err
		}
		if current == len(r.sources)-1 {
			break
		}
		if r.deliver(); r.scanner != nil {
			r.lastLine = max(r.lastLine, r.scanner.Cursor().Line-1)
		}
		r.scanner, r.resumption = nil, nil
		r.setLinesBefore(append(r.linesBefore, r.lineBase+r.lastLine))
		r.nextFile()
	}
	return r.checkNames()
}

// checkNames runs after the last input. A wanted name may be missing from some records and inputs,
// but not from all.
func (r *Reader) checkNames() error {
	r.row.Line = 0
	for field, had := range r.had {
		if !had && r.lack != nil && !r.lack.Had[field] {
			return r.lack.Of(field)
		}
	}
	if field := slices.Index(r.had, false); field >= 0 && r.hadRecord {
		return fmt.Errorf("%w %q: that path leads nowhere in any row", ErrNoColumn, r.read[field].name)
	}
	return nil
}

func (r *Reader) newScanner(buf *intake.Buffer, in *intake.Input, cfg scan.Config) (scan.Scanner, error) {
	switch format := cfg.Format; {
	case format == scan.Parquet && in.Live():
		return nil, errors.New("a stream cannot be read as Parquet, whose index is at its end; give a file")
	case format == scan.Parquet || format == scan.Detect && scan.IsParquet(in):
		if cfg.Unnest != "" {
			return nil, fmt.Errorf("%w: --unnest is for JSON, and this is Parquet", ErrOption)
		}
		return scan.NewParquet(in, cfg, buf.TooLong)
	}
	return scan.New(buf, cfg)
}

func (r *Reader) readSource(in *intake.Input) error {
	r.current.Store(in)
	r.blocks = blocks{buf: intake.NewBuffer(in, r.bufCfg), row: scan.Row{Fields: make([]scan.Field, len(r.read))}}
	scanner, err := r.newScanner(r.buf, in, r.scanCfg)
	if r.resumption != nil && errors.Is(err, io.EOF) {
		return intake.ErrShorter
	} else if r.resumption != nil && err == nil {
		err = r.enter(in, scanner)
	}
	if err != nil {
		return err
	}
	if r.separator != scanner.Separator() && r.resumption == nil {
		r.earlierMark = 0
	}
	r.scanner, r.separator, r.converter.live = scanner, scanner.Separator(), in.Live()
	for r.ctx.Err() == nil {
		if !r.next(&r.block) {
			return r.blocks.err
		}
		if err := r.addBlock(); err != nil {
			return err
		}
		if r.blocks.err == nil && (r.batch.Len()+scan.BlockRows > batchEvents || r.volume >= batchBytes) {
			r.deliver()
		}
	}
	return fs.ErrClosed
}

func (r *Reader) addBlock() error {
	block := &r.block
	r.openBlock(block.Rows)
	r.noteNames(block)
	r.lastLine, r.volume = block.Row(block.Rows-1).Line, r.volume+block.Length
	for from := 0; ; {
		done := r.convert(block, from, r.lineBase, &r.batch.Events)
		for i := 0; i < done && r.scanCfg.KeepRaw; i++ {
			r.batch.addRaw(block.Row(from + i).Text)
		}
		if from += done; from == block.Rows {
			return nil
		}
		if err := r.settleAhead(); err != nil {
			return err
		}
	}
}

func (r *Reader) noteNames(block *scan.Block) {
	if !slices.Contains(r.had, false) {
		return
	}
	rows := r.begin(block, 0)
	r.hadRecord = r.hadRecord || len(rows) > 0
	for field, had := range r.had {
		if !had {
			fields := block.Column(field, rows)
			r.had[field] = slices.ContainsFunc(rows, func(row uint8) bool { return fields[row].Kind != scan.Absent })
		}
	}
}

// settleAhead looks ahead in the input to answer the question that stopped the last pass.
func (r *Reader) settleAhead() error {
	var unsettled *Error
	place, waits := *r.question.unsettled, r.converter.live
	r.block.Detach()
	err := r.lookAhead(func(more func() *scan.Block) {
		unsettled = r.settle(func() *scan.Block {
			if waits {
				waits = false
				r.warn(&place, "waiting for a row that settles this, as it is "+place.Err.Error())
			}
			if r.ctx.Err() != nil {
				return nil
			}
			return more()
		})
	})
	if unsettled != nil {
		return unsettled
	}
	return err
}

// deliver sends the batch, unless it is empty, and starts another.
func (r *Reader) deliver() {
	b := r.batch
	b.Warnings, b.Remarks, r.warnings, r.remarks = r.warnings, r.remarks, nil, nil
	if b.Len()+len(b.Warnings)+len(b.Remarks) == 0 {
		return
	}
	if r.scanner != nil && r.keepsPositions && !r.Live() {
		b.position = r.position().encode()
	}
	b.Blanked = r.blanked
	select {
	case r.out <- b:
		r.sent++
	case <-r.ctx.Done():
	}
	r.nextBatch()
}

func (r *Reader) nextBatch() {
	b := &r.ring[r.sent%len(r.ring)]
	if b.Times == nil {
		b.reserve(batchEvents)
	}
	b.reset()
	r.batch, r.volume = b, 0
}
