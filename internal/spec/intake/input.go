// Package intake turns a file or a stream, however it is compressed or encoded,
// into a buffer of text that a scanner can go back in.
package intake

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync/atomic"
)

var (
	// ErrLimit means that the input exceeds a limit on size or nesting.
	ErrLimit = errors.New("over the limit")
	// ErrShorter means that the input has been truncated since it was opened or checkpointed.
	ErrShorter = errors.New("the input is shorter than it was")
)

// Input is the stored bytes of a file, which can be read again, or of a live
// stream, which cannot.
type Input struct {
	stream io.Reader
	file   io.ReaderAt // nil if live
	start  int64
	size   int64
	done   atomic.Int64
}

// NewInput returns the input that r holds from its current position on.
func NewInput(r io.Reader) *Input {
	in := &Input{stream: r}
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	size, sized := sizeOf(r)
	if !ok || !sized {
		return in
	}
	if start, err := file.Seek(0, io.SeekCurrent); err == nil {
		in.file, in.start, in.size = file, start, size-start
	}
	return in
}

func sizeOf(r io.Reader) (size int64, ok bool) {
	switch r := r.(type) {
	case *os.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size(), true
		}
	case interface{ Size() int64 }:
		return r.Size(), true
	}
	return 0, false
}

// Live reports whether the input is a stream, whose reads may have to wait.
func (in *Input) Live() bool { return in.file == nil }

// Progress returns the stored bytes read, and their total, or 0 if it is live.
// It may be called while another goroutine reads.
func (in *Input) Progress() (done, total int64) { return in.done.Load(), in.size }

// File returns the stored bytes for a format that reads them in any order, or nil if the input is
// live.
func (in *Input) File() *io.SectionReader {
	if in.Live() {
		return nil
	}
	return io.NewSectionReader(in.file, in.start, in.size)
}

// SetProgress lets a caller that reads through File report the share that it has read.
func (in *Input) SetProgress(share float64) { in.done.Store(int64(share * float64(in.size))) }

// Fingerprint returns a hash of the whole file.
func (in *Input) Fingerprint() (string, error) {
	if in.Live() {
		return "", errors.New("it is a stream, which cannot be read twice; give a file")
	}
	hash := sha256.New()
	if _, err := io.CopyBuffer(hash, in.whole(), make([]byte, readSize)); err != nil {
		return "", err
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), nil
}

func (in *Input) whole() io.Reader {
	return io.NewSectionReader(in.file, in.start, math.MaxInt64-in.start)
}

// open returns a reader from the start. A live input can be opened once.
func (in *Input) open() io.Reader {
	in.done.Store(0)
	if in.Live() {
		return counter{in.stream, &in.done, 0}
	}
	return counter{in.whole(), &in.done, in.size}
}

type counter struct {
	r     io.Reader
	count *atomic.Int64
	least int64 // the size that the file had; an earlier end is an error
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.count.Add(int64(n)) < c.least && errors.Is(err, io.EOF) {
		err = ErrShorter
	}
	return n, err
}
