// Package statedir stores checkpoints in a directory, as a base file and deltas. If the process is killed at any
// moment, the last complete checkpoint remains. A [Journal] adds a log of the input since that checkpoint.
// docs/formats.md describes the files.
package statedir

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/snapshot"
)

const (
	lockName  = "lock"
	baseName  = "checkpoint"
	draftName = baseName + ".new"
	// generationFrame is the subject of a base's first frame. It holds the generation: a random number that is
	// part of the names of that base's deltas.
	generationFrame = "generation"
)

// Dir is a directory of checkpoints that this process has locked.
type Dir struct {
	folder Folder

	generation uint64
	sizes      codec.Sizes
}

// Open locks a directory, as Lock does.
func Open(path string) (*Dir, error) {
	folder, err := Lock(path)
	if err != nil {
		return nil, err
	}
	return &Dir{folder: folder}, nil
}

// Close releases the directory.
func (d *Dir) Close() error { return d.folder.Close() }

// Owns reports whether a Dir would treat a file with this name as its own.
func Owns(name string) bool {
	return name == lockName || name == baseName || name == draftName || deltaPattern.MatchString(name)
}

var deltaPattern = regexp.MustCompile(`^` + baseName + `\.[0-9a-f]{16}\.[0-9]+$`)

func deltaPrefix(generation uint64) string { return fmt.Sprintf("%s.%016x.", baseName, generation) }

func deltaName(generation uint64, n int) string { return deltaPrefix(generation) + strconv.Itoa(n) }

func (d *Dir) deltaNames() (names []string, err error) {
	names, err = d.folder.List()
	return slices.DeleteFunc(names, func(name string) bool { return !deltaPattern.MatchString(name) }), err
}

// Load calls read with the last checkpoint, if there is one.
func (d *Dir) Load(read func(codec.Layers) error) (found bool, err error) {
	base, err := d.folder.Open(baseName, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer base.Close()
	generation, err := readGeneration(base)
	if err != nil {
		return true, d.blame(err, []string{baseName})
	}
	names, err := d.deltaNames()
	if err != nil {
		return true, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, deltaPrefix(generation)) })
	layers := []io.Reader{bufio.NewReader(base)}
	for n := 1; n <= len(names); n++ {
		delta, err := d.folder.Open(deltaName(generation, n), os.O_RDONLY)
		if errors.Is(err, fs.ErrNotExist) {
			return true, fmt.Errorf("%w: the file %s is missing", snapshot.ErrCorrupt, deltaName(generation, n))
		} else if err != nil {
			return true, err
		}
		defer delta.Close()
		layers = append(layers, bufio.NewReader(delta))
	}
	slices.Reverse(layers)
	if err = read(codec.Layers{Reader: layers[0], Older: layers[1:]}); err == nil && d.folder.Sync() == nil {
		d.removeOutdated(generation) // left by a kill; safe to remove once the base's name is synced
	}
	if errors.Is(err, snapshot.ErrCorrupt) || errors.Is(err, snapshot.ErrTruncated) {
		err = d.blame(err, append(names, baseName))
	}
	return true, err
}

// blame adds to cause the name of the first damaged file among names, if there is one.
func (d *Dir) blame(cause error, names []string) error {
	for _, name := range names {
		if d.isDamaged(name) {
			return fmt.Errorf("the file %s: %w", name, cause)
		}
	}
	return cause
}

func (d *Dir) isDamaged(name string) bool {
	file, err := d.folder.Open(name, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	for frames := bufio.NewReader(file); ; {
		if _, err := codec.Open(frames); err != nil {
			return true
		}
		if _, err := frames.Peek(1); err != nil {
			return false
		}
	}
}

// removeOutdated removes the deltas of other generations. One that stays does no harm.
func (d *Dir) removeOutdated(generation uint64) {
	names, _ := d.deltaNames()
	for _, name := range names {
		if !strings.HasPrefix(name, deltaPrefix(generation)) {
			_ = d.folder.Remove(name)
		}
	}
}

// readGeneration reads a base's first frame. Version 1 of the directory has no such frame, and no deltas.
func readGeneration(base io.ReadSeeker) (generation uint64, err error) {
	frame, err := codec.Open(base)
	if err != nil {
		return 0, err
	}
	if frame.Subject != generationFrame {
		_, err = base.Seek(0, io.SeekStart)
		return 0, err
	}
	decodeV1 := func(d *codec.Decoder) { generation = d.Uint() }
	err = frame.Decode(generationFrame, decodeV1)
	return generation, err
}
