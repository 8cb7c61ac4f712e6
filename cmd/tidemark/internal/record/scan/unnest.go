package scan

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// unnested reads the elements of one array in each JSON record.
type unnested struct {
	outer, inner *jsonScanner
	// holder is the outer record. open is true while inner is reading its array.
	holder Row
	open   bool
}

func newUnnested(l lines, cfg Config) *unnested {
	outer := cfg
	outer.Names, outer.MayLack = []string{cfg.Unnest}, false
	elements := intake.NewBuffer(intake.NewInput(nil), intake.Config{MaxRecord: l.buf.MaxRecord()})
	elements.Load(nil)
	u := &unnested{outer: newJSON(l, outer), inner: newJSON(lines{buf: elements, warn: cfg.Warn}, cfg), holder: Row{Fields: make([]Field, 1)}}
	u.inner.partial = true
	return u
}

func (u *unnested) Separator() byte  { return 0 }
func (u *unnested) NextBlock(*Block) {}

func (u *unnested) Next(row *Row) error {
	for {
		if u.open {
			if err := u.inner.Next(row); !errors.Is(err, io.EOF) {
				return err
			}
		}
		err := u.nextArray()
		if row.Offset, row.Line, row.Text, row.Fault = 0, u.holder.Line, u.holder.Text, u.holder.Fault; errors.Is(err, io.EOF) {
			return u.inner.lacking()
		} else if err != nil || row.Fault != nil {
			return err
		}
	}
}

// nextArray reads the next record, and opens its array if it has one.
func (u *unnested) nextArray() error {
	h := &u.holder
	u.open = false
	if err := u.outer.Next(h); err != nil || h.Fault != nil {
		return withoutLack(err)
	}
	switch array := h.Fields[0]; {
	case array.Kind == Absent || array.Kind == Null:
	case len(array.Text) == 0 || array.Text[0] != '[':
		h.Fault = fmt.Errorf("%q is not an array, as --unnest needs", u.outer.cfg.Names[0])
	default:
		start := u.outer.walker.hits[hitIndex(0, u.outer.spellings[0] == loose)].start
		u.inner.buf.Load(array.Text)
		u.inner.buf.Skip(1)
		u.inner.line, u.inner.afterCR, u.inner.inArray, u.open = h.Line+countLines(h.Text[:max(start, 0)]), false, true, true
	}
	return nil
}

// withoutLack unwraps a Lack, so that a missing array is not mistaken for a name missing from its
// elements.
func withoutLack(err error) error {
	if lack, lacks := errors.AsType[*Lack](err); lacks {
		return lack.Unwrap()
	}
	return err
}

// Cursor returns the outer scanner's cursor, from before the open record if there is one. Learned
// holds the inner offset (0 if no record is open), the inner line, and then both scanners' own
// state.
func (u *unnested) Cursor() Cursor {
	at, inner := u.outer.Cursor(), u.inner.Cursor()
	if u.open {
		at = at.at(&u.holder)
	} else {
		inner.Offset = 0
	}
	at.Learned = slices.Concat([]int{int(inner.Offset), int(inner.Line)}, at.Learned, inner.Learned)
	return at
}

func (u *unnested) MoveTo(to Cursor) error {
	if len(to.Learned) < 4 || to.Learned[0] < 0 {
		return errCursor
	}
	inner := Cursor{Offset: int64(to.Learned[0]), Line: int64(to.Learned[1]), Learned: to.Learned[4:]}
	to.Learned, u.open = to.Learned[2:4], false
	err := u.outer.MoveTo(to)
	if err == nil && inner.Offset > 0 {
		err = u.nextArray()
	}
	if err != nil {
		return err
	}
	return u.inner.MoveTo(inner)
}

// resolveNames is like jsonScanner.resolveNames, for both scanners.
func (u *unnested) resolveNames() error {
	if err := u.outer.resolveNames(); err != nil {
		return withoutLack(err)
	}
	start := u.outer.Cursor()
	if err := u.inner.probe(u); err != nil {
		return err
	}
	u.open = false
	return u.outer.MoveTo(start)
}
