package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// syntax parses a log format that has one record on each line.
type syntax interface {
	// split returns a line's names and fields. For a line that holds no record, such as a
	// directive, it returns nothing and no error. It returns the same names slice for as long as
	// the names do not change.
	split(line []byte) (names []string, fields []Field, fault error)
}

// logScanner reads a log with one record on each line. The names may change from line to line.
type logScanner struct {
	lines
	cfg    Config
	syntax syntax
	nested *nested

	names []string // of the last record
	picks []pick
	// seen records which of the wanted names have occurred. first holds the names of the first
	// record.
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
	// In a file, check that every wanted name occurs before returning any row.
	start, row := g.Cursor(), Row{Fields: make([]Field, len(cfg.Names))}
	for g.probing = true; slices.Contains(g.seen, false); {
		if err := g.Next(&row); errors.Is(err, ErrNoColumn) {
			return nil, err
		} else if err != nil {
			break // any other error recurs when the file is read for real
		}
	}
	g.probing = false
	return g, g.MoveTo(start) // also forgets any #Fields line that the search read
}

// Separator returns a comma, so that numbers are read as in CSV, with a decimal point.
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
			row.Line = 0 // the error is not about this line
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

// lacking returns the error for the end of the input: io.EOF, or a Lack if a wanted name never
// occurred.
func (g *logScanner) lacking() error {
	if g.first == nil || !slices.Contains(g.seen, false) {
		return io.EOF
	}
	return &Lack{slices.Clone(g.seen), g.cfg.Names, g.first}
}

// Cursor stores in Learned which names were seen, followed by the bytes of the #Fields line if
// there is one.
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
