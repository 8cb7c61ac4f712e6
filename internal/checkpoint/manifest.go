package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tidemark/tidemark/internal/codec"
)

// Identity is what must stay the same for a run to resume.
type Identity struct {
	// Flags holds the value of each flag that was given, by its name. Leaving
	// out the others lets a later release, with more flags, resume the run.
	Flags map[string]string
	// Input is a hash of the input.
	Input string
}

func (id Identity) match(saved Identity) error {
	names := slices.Concat(slices.Collect(maps.Keys(id.Flags)), slices.Collect(maps.Keys(saved.Flags)))
	slices.Sort(names)
	for _, name := range names {
		if was, is := saved.Flags[name], id.Flags[name]; was != is {
			return fmt.Errorf("the flags have changed: --%s was %s and is %s", name, cmp.Or(was, "not given"), cmp.Or(is, "not given"))
		}
	}
	if id.Input != saved.Input {
		return errors.New("the input has changed")
	}
	return nil
}

const manifestJob = "checkpoint"

func writeManifest(w io.Writer, id Identity, marks []mark) error {
	return codec.Write(w, manifestJob, func(e *codec.Encoder) {
		e.Len(len(id.Flags))
		for _, name := range slices.Sorted(maps.Keys(id.Flags)) {
			e.String(name)
			e.String(id.Flags[name])
		}
		e.String(id.Input)
		e.Len(len(marks))
		for _, m := range marks {
			e.Int(m.length)
			e.Uint(uint64(m.sum))
		}
	})
}

// readManifest returns the marks of so many files, if the manifest is id's.
func readManifest(r io.Reader, id Identity, files int) (marks []mark, err error) {
	err = codec.Read(r, manifestJob, func(d *codec.Decoder) {
		saved := Identity{Flags: map[string]string{}}
		for n := d.Len(); n > 0 && d.OK(); n-- {
			name := d.String()
			saved.Flags[name] = d.String()
		}
		saved.Input = d.String()
		d.Fail(id.match(saved))
		d.Check(d.Len() == files, "it is for another number of files")
		for range files {
			marks = append(marks, mark{d.Int(), uint32(d.Uint())})
		}
	})
	return marks, err
}
