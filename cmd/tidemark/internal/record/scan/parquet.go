package scan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// IsParquet reports whether in is a file that starts with Parquet's magic number.
func IsParquet(in *intake.Input) bool {
	var head [4]byte
	if in.Live() {
		return false
	}
	_, err := in.File().ReadAt(head[:], 0)
	return err == nil && string(head[:]) == "PAR1"
}

// parquetScanner reads the wanted columns of a Parquet file, one page of each at a time. A row's
// Line is its row number.
type parquetScanner struct {
	in        *intake.Input
	cfg       Config
	maxLength func(int) error
	groups    []parquet.RowGroup
	rows      int64

	leaves  []*leaf // each column once
	sources []*leaf // of each wanted name, or nil
	picks   []pick
	nested  *nested

	done int64 // the number of rows read
	text []byte
	lack error // returned at the end of the input
}

// NewParquet returns a scanner of in, which must be a file. maxLength returns an error if a value's
// length is over the limit.
func NewParquet(in *intake.Input, cfg Config, maxLength func(int) error) (_ Scanner, err error) {
	defer explainParquet(&err)
	file, err := parquet.OpenFile(in.File(), in.File().Size(), parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(256<<10))
	if err != nil {
		return nil, err
	}
	p := &parquetScanner{in: in, cfg: cfg, maxLength: maxLength, groups: file.RowGroups(), rows: file.NumRows(), nested: newNested(cfg.MaxDepth, cfg.ExactNames)}
	paths := file.Schema().Columns()
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = strings.Join(path, ".")
	}
	p.picks = picksOf(names, cfg.Names, cfg.ExactNames)
	opened := map[int]*leaf{}
	var places []int
	for i, pick := range p.picks {
		if places = append(places, pick.place); pick.place < 0 {
			if p.sources = append(p.sources, nil); cfg.MayLack && i > 0 {
				continue
			}
			return nil, noColumn(cfg.Names[i], names)
		}
		column, _ := file.Schema().Lookup(paths[pick.place]...)
		if column.MaxRepetitionLevel > 0 {
			return nil, fmt.Errorf("%w %q has one value for each row: it is part of a list or a map", ErrNoColumn, cfg.Names[i])
		}
		if isInterval(file, column) {
			return nil, fmt.Errorf("%w %q can be read: it is an INTERVAL, whose months have no fixed length; export it as seconds", ErrNoColumn, cfg.Names[i])
		}
		if opened[pick.place] == nil {
			opened[pick.place] = &leaf{index: column.ColumnIndex, defined: byte(column.MaxDefinitionLevel), valueType: typeOf(column.Node.Type())}
			p.leaves = append(p.leaves, opened[pick.place])
		}
		p.sources = append(p.sources, opened[pick.place])
	}
	p.lack = lackOf(cfg.Names, places, names)
	p.startAt(p.groups)
	return p, nil
}

// explainParquet must be deferred. It rewords the library's errors, and recovers from its panics on
// damaged files.
func explainParquet(err *error) {
	if caught := recover(); caught != nil {
		*err = fmt.Errorf("%v", caught)
	}
	if *err != nil && !errors.Is(*err, ErrNoColumn) {
		*err = fmt.Errorf("the Parquet file is damaged or cut short: %s", (*err).Error()) // not wrapped, so that it cannot match io.EOF
	}
}

func (p *parquetScanner) Separator() byte { return 0 }
func (p *parquetScanner) Cursor() Cursor  { return Cursor{Offset: p.done, Line: p.done + 1} }

func (p *parquetScanner) MoveTo(to Cursor) error {
	if to.Offset > p.rows {
		return intake.ErrShorter
	}
	groups := p.groups
	for p.done = 0; len(groups) > 0 && p.done+groups[0].NumRows() <= to.Offset; groups = groups[1:] {
		p.done += groups[0].NumRows()
	}
	for p.startAt(groups); p.done < to.Offset; p.take(int(min(int64(p.buffered()), to.Offset-p.done))) {
		if err := p.fill(); err != nil {
			return err
		}
	}
	return nil
}

func (p *parquetScanner) startAt(groups []parquet.RowGroup) {
	for _, l := range p.leaves {
		l.pages, l.page = newPageReader(groups, l.index), page{}
	}
}

// fill gives each column a page with rows left.
func (p *parquetScanner) fill() error {
	for _, l := range p.leaves {
		if l.page.rows == 0 {
			if err := l.turnPage(); err != nil {
				return err
			}
			p.in.SetProgress(float64(p.done) / float64(p.rows))
		}
	}
	return nil
}

// buffered returns how many rows a block can take before some column needs another page.
func (p *parquetScanner) buffered() int {
	rows := int(min(BlockRows, max(p.rows-p.done, 0)))
	for _, l := range p.leaves {
		rows = min(rows, l.page.rows)
	}
	return rows
}

// take consumes buffered rows, which column can then read.
func (p *parquetScanner) take(rows int) {
	for _, l := range p.leaves {
		l.page.take(l.places[:rows], l.defined)
	}
	p.done, p.text = p.done+int64(rows), p.text[:0]
}

func (p *parquetScanner) Next(row *Row) error {
	if row.Line = p.done + 1; p.done >= p.rows {
		return p.lack
	} else if err := p.fill(); err != nil {
		return err
	}
	row.Offset, row.Text, row.Fault = p.done, nil, nil
	p.take(1)
	for field := range p.sources {
		p.column(field, AllRows[:1], row.Fields[field:])
		if err := p.maxLength(len(row.Fields[field].Text)); err != nil {
			return err
		}
	}
	if p.nested.reach(row, p.cfg.Names, p.picks); p.cfg.KeepRaw {
		row.Text = p.asJSON(row)
	}
	return nil
}

func (p *parquetScanner) NextBlock(b *Block) {
	tooLong := func(l *leaf) bool { return p.maxLength(l.page.longest) != nil }
	if p.cfg.KeepRaw || slices.ContainsFunc(p.picks, func(at pick) bool { return at.cut > 0 }) || slices.ContainsFunc(p.leaves, tooLong) {
		return
	}
	b.Rows, b.line, b.table = p.buffered(), p.done+1, p
	p.take(b.Rows)
}

// column reads a field of some of the rows that were last taken.
func (p *parquetScanner) column(field int, rows []uint8, into []Field) {
	switch l := p.sources[field]; {
	case l == nil:
		for _, row := range rows {
			into[row] = Field{}
		}
	case l.nativeKind != Absent && (l.nativeKind < Instant || p.cfg.Times[field]) && p.picks[field].cut == 0 && !p.cfg.KeepRaw:
		l.readBits(rows, into)
	case l.kind == String:
		l.readStrings(rows, into)
	default:
		p.text = l.readWritten(rows, into, p.text)
	}
}

// asJSON encodes a row's wanted fields as JSON, since a Parquet row has no text of its own.
func (p *parquetScanner) asJSON(row *Row) []byte {
	fields := map[string]*string{}
	for i, f := range row.Fields {
		if fields[p.cfg.Names[i]] = nil; f.Kind != Null && f.Kind != Absent {
			fields[p.cfg.Names[i]] = new(string(f.Text))
		}
	}
	text, _ := json.Marshal(fields) // strings cannot fail
	return text
}
