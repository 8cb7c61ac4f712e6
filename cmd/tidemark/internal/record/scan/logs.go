package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// syntax is that of a log whose records are lines.
type syntax interface {
	// split returns the names and the fields of a line. A line that is no record has none, and no fault.
	// Its names are the same slice for as long as they stay the same.
	split(line []byte) (names []string, fields []Field, fault error)
}

// logScanner reads such a log. The names may change from line to line.
type logScanner struct {
	lines
	cfg    Config
	syntax syntax
	nested *nested

	names []string // of the last record
	picks []pick
	// seen says which of the wanted names any record has had, and first has the names of the first.
	seen    []bool
	first   []string
	probing bool
}

func newLogScanner(l lines, cfg Config, s syntax) (*logScanner, error) {
	g := &logScanner{lines: l, cfg: cfg, syntax: s, nested: newNested(cfg.MaxDepth, cfg.ExactNames), seen: make([]bool, len(cfg.Names))}
	if fixed, ok := s.(*pattern); ok {
		g.aim(fixed.names)
		if lack := g.lacking(); !errors.Is(lack, io.EOF) {
			return nil, errors.Unwrap(lack)
		}
	}
	if l.buf.Live() || cfg.MayLack && cfg.Names[0] != "" {
		return g, nil
	}
	// A file is searched for the names before its first row is used.
	start, row := g.Cursor(), Row{Fields: make([]Field, len(cfg.Names))}
	for g.probing = true; slices.Contains(g.seen, false); {
		if err := g.Next(&row); errors.Is(err, ErrNoColumn) {
			return nil, err
		} else if err != nil {
			break // any other error comes again, in its turn
		}
	}
	g.probing = false
	return g, g.MoveTo(start) // which forgets a #Fields line that is still to come
}

// Separator is that of CSV in which a point is a decimal mark.
func (g *logScanner) Separator() byte  { return ',' }
func (g *logScanner) NextBlock(*Block) {}

func (g *logScanner) Next(row *Row) error {
	for {
		err := g.skipLineEnds()
		if row.Offset, row.Line = g.buf.Offset(), g.line; errors.Is(err, io.EOF) {
			row.Line = 0
			return g.lacking()
		} else if err != nil {
			return err
		}
		if row.Text, err = g.takeLine(); err != nil {
			return err
		}
		line := bytes.TrimPrefix(row.Text, []byte(intake.BOM))
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		names, fields, fault := g.syntax.split(line)
		if row.Fault = fault; fields != nil {
			return g.fill(row, names, fields)
		} else if row.Fault != nil {
			return nil //nolint:nilerr // the fault is the row's
		}
	}
}

func (g *logScanner) fill(row *Row, names []string, fields []Field) error {
	if len(names) != len(g.names) || &names[0] != &g.names[0] {
		first := g.first == nil
		g.aim(names)
		if i := slices.Index(g.seen, false); g.cfg.Names[0] == "" {
			row.Line = 0 // it is no fault of this line
			return noColumn("", names)
		} else if i >= 0 && first && !g.probing && !g.cfg.MayLack {
			g.warn(row.Line, fmt.Sprintf("in this record there is %v", noColumn(g.cfg.Names[i], names)))
		}
	}
	for i, p := range g.picks {
		if row.Fields[i] = (Field{}); p.place >= 0 {
			row.Fields[i] = fields[p.place]
		}
	}
	g.nested.reach(row, g.cfg.Names, g.picks)
	return nil
}

func (g *logScanner) aim(names []string) {
	if g.names, g.picks = names, picksOf(names, g.cfg.Names, g.cfg.ExactNames); g.first == nil {
		g.first = names
	}
	for i, p := range g.picks {
		g.seen[i] = g.seen[i] || p.place >= 0
	}
}

// lacking returns the error of the end.
func (g *logScanner) lacking() error {
	if g.first == nil || !slices.Contains(g.seen, false) {
		return io.EOF
	}
	return &Lack{slices.Clone(g.seen), g.cfg.Names, g.first}
}

// Cursor has learned which names were seen, and then the bytes of any line that names the fields.
func (g *logScanner) Cursor() Cursor {
	learned := make([]int, len(g.seen))
	for i, seen := range g.seen {
		if seen {
			learned[i] = 1
		}
	}
	if w, ok := g.syntax.(*w3c); ok {
		for _, c := range w.directive {
			learned = append(learned, int(c))
		}
	}
	return g.cursor(learned)
}

func (g *logScanner) MoveTo(to Cursor) error {
	if len(to.Learned) < len(g.seen) {
		return errCursor
	}
	var directive []byte
	for i, n := range to.Learned {
		if i < len(g.seen) {
			g.seen[i] = g.seen[i] || n != 0
		} else {
			directive = append(directive, byte(n))
		}
	}
	if w, ok := g.syntax.(*w3c); ok {
		w.nameFields(directive)
	}
	return g.moveTo(to)
}
