package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/snapshot"
)

// Identity is what must stay the same for a run to resume.
type Identity struct {
	// Flags holds the value of each flag that was given, by its name. Leaving
	// out the others lets a later release, with more flags, resume the run.
	Flags map[string]string
	// Input is a hash of the input.
	Input string
}

// match returns an error that names the first difference. It allows --encoding to be added, since a run can stop
// halfway with an error that asks for that flag.
func (id Identity) match(saved Identity) error {
	names := slices.Concat(slices.Collect(maps.Keys(id.Flags)), slices.Collect(maps.Keys(saved.Flags)))
	slices.Sort(names)
	for _, name := range names {
		if was, is := saved.Flags[name], id.Flags[name]; was != is && (was != "" || name != "encoding") {
			return fmt.Errorf("the flags have changed: --%s was %s and is %s", name, cmp.Or(was, "not given"), cmp.Or(is, "not given"))
		}
	}
	if id.Input != saved.Input {
		return errors.New("the input has changed")
	}
	return nil
}

const manifestFrame = "checkpoint"

func writeManifest(w io.Writer, id Identity, marks []mark) error {
	return codec.Write(w, manifestFrame, 1, func(e *codec.Encoder) {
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

// readManifest reads a manifest, and checks that it matches id and the number of output files.
func readManifest(r io.Reader, id Identity, files int) (saved manifest, err error) {
	if err := codec.Read(r, manifestFrame, saved.decodeV1); err != nil {
		return saved, err
	}
	if err := id.match(saved.Identity); err != nil {
		return saved, err
	}
	if len(saved.marks) != files {
		return saved, fmt.Errorf("%w: it is for another number of files", snapshot.ErrCorrupt)
	}
	return saved, nil
}

type manifest struct {
	Identity
	marks []mark
}

func (m *manifest) decodeV1(d *codec.Decoder) {
	m.Flags = map[string]string{}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		name := d.String()
		m.Flags[name] = d.String()
	}
	m.Input = d.String()
	for n := d.Len(); n > 0 && d.OK(); n-- {
		m.marks = append(m.marks, mark{length: d.Int(), sum: uint32(d.Uint())})
	}
}
