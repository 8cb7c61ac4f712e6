package record

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// source is one of the inputs. A file is open only while it is read, since there may be thousands.
type source struct {
	name   string
	stream io.Reader // nil to open the file called name
	size   int64
	live   bool
}

func streamSource(name string, stream io.Reader) source {
	in := intake.NewInput(stream)
	_, size := in.Progress()
	return source{name, stream, size, in.Live()}
}

// IsStdin reports whether a path stands for standard input.
func IsStdin(path string) bool { return path == "" || path == "-" }

func fileSource(path string) (source, error) {
	if IsStdin(path) {
		return streamSource("stdin", os.Stdin), nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return source{}, pathError(path, err)
	}
	return source{name: path, size: info.Size(), live: !info.Mode().IsRegular()}, nil
}

func pathError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: path, Err: err}
}

// with opens the input and calls use. Reads of a named file fail once ctx has ended.
func (s source) with(ctx context.Context, use func(*intake.Input) error) error {
	if s.stream != nil {
		return use(intake.NewInput(s.stream))
	}
	file, err := os.Open(s.name)
	if err != nil {
		return pathError(s.name, err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	in := intake.NewInput(file)
	if _, size := in.Progress(); !s.live && size < s.size {
		return &Error{File: s.name, Err: intake.ErrShorter}
	}
	return use(in)
}

// files holds a reader's inputs, and its progress through them.
type files struct {
	sources []source
	live    bool
	current atomic.Pointer[intake.Input]

	lock sync.Mutex
	// linesBefore holds, for each input opened so far, the total number of lines in the inputs
	// before it.
	linesBefore []int64
}

// Live reports whether any input is a stream, and not a file.
func (f *files) Live() bool { return f.live }

// Several reports whether there is more than one input.
func (f *files) Several() bool { return len(f.sources) > 1 }

// Progress returns the bytes read, as they are stored, and their total, or 0 if
// the input is live. Any goroutine may call it.
func (f *files) Progress() (done, total int64) {
	f.lock.Lock()
	defer f.lock.Unlock()
	if in := f.current.Load(); in != nil {
		done, _ = in.Progress()
	}
	for i, s := range f.sources {
		if i < len(f.linesBefore)-1 {
			done += s.size
		}
		if !f.live {
			total += s.size
		}
	}
	return done, total
}

// Locate converts an event's Line to the name of its input and the line within that. It is safe for
// concurrent use.
func (f *files) Locate(line int64) (file string, own int64) {
	f.lock.Lock()
	defer f.lock.Unlock()
	i := max(sort.Search(len(f.linesBefore), func(i int) bool { return f.linesBefore[i] >= line })-1, 0)
	return f.sources[i].name, line - f.linesBefore[i]
}

func (f *files) setLinesBefore(lines []int64) {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.linesBefore = lines
	f.current.Store(nil)
}

// Fingerprint reads each file in full, and returns their hashes. It fails if an input is a stream.
func (f *files) Fingerprint() (string, error) {
	hashes := make([]string, len(f.sources))
	for i, s := range f.sources {
		err := s.with(context.Background(), func(in *intake.Input) (err error) {
			if hashes[i], err = in.Fingerprint(); err != nil {
				return &Error{File: s.name, Err: err}
			}
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	return strings.Join(hashes, " "), nil
}

func anyLive(sources []source) bool {
	return slices.ContainsFunc(sources, func(s source) bool { return s.live })
}
