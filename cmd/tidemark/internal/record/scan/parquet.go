package scan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// IsParquet reports whether in is a file that starts as Parquet does.
func IsParquet(in *intake.Input) bool {
	var head [4]byte
	if in.Live() {
		return false
	}
	_, err := in.File().ReadAt(head[:], 0)
	return err == nil && string(head[:]) == "PAR1"
}

// parquetScanner reads the wanted columns of a file, a page of each at a time. A row's Line is its number.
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

	// The next row is number done of the file, in a group that ends at groupEnd. Its values are at next in the leaves.
	group          int
	done, groupEnd int64
	next, buffered int
	text           []byte
	lack           error // to end with
}

// leaf is a column of the file.
type leaf struct {
	index            int
	native           func(*parquet.Value) uint64 // may be nil
	write            func([]byte, parquet.Value) []byte
	kind, nativeKind Kind

	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	values []parquet.Value
	all    [1024]parquet.Value
}

// NewParquet returns a scanner of in, which is a file. maxLength refuses a value of too many bytes.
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
			opened[pick.place] = newLeaf(column)
			p.leaves = append(p.leaves, opened[pick.place])
		}
		p.sources = append(p.sources, opened[pick.place])
	}
	p.lack = lackOf(cfg.Names, places, names)
	return p, nil
}

// explainParquet is deferred. The library panics on some damaged files.
func explainParquet(err *error) {
	if caught := recover(); caught != nil {
		*err = fmt.Errorf("%v", caught)
	}
	if *err != nil && !errors.Is(*err, ErrNoColumn) {
		*err = fmt.Errorf("the Parquet file is damaged or cut short: %s", (*err).Error()) // which must not pass for io.EOF
	}
}

func (p *parquetScanner) Separator() byte { return 0 }
func (p *parquetScanner) Cursor() Cursor  { return Cursor{Offset: p.done, Line: p.done + 1} }

func (p *parquetScanner) MoveTo(to Cursor) error {
	if to.Offset > p.rows {
		return intake.ErrShorter
	}
	for p.group, p.done = 0, 0; p.group < len(p.groups) && p.done+p.groups[p.group].NumRows() <= to.Offset; p.group++ {
		p.done += p.groups[p.group].NumRows()
	}
	for p.groupEnd, p.next, p.buffered = p.done, 0, 0; p.done < to.Offset; p.done += int64(p.next) {
		if err := p.fill(); err != nil {
			return err
		}
		p.next = int(min(int64(p.buffered), to.Offset-p.done))
	}
	return nil
}

func (p *parquetScanner) Next(row *Row) error {
	if row.Line = p.done + 1; p.next == p.buffered {
		if p.done >= p.rows {
			return p.lack
		} else if err := p.fill(); err != nil {
			return err
		}
	}
	row.Offset, row.Text, row.Fault, p.text = p.done, nil, nil, p.text[:0]
	for field, l := range p.sources {
		if row.Fields[field] = (Field{}); l != nil {
			p.read(l, &l.values[p.next], p.isNative(field), &row.Fields[field])
		}
		if err := p.maxLength(len(row.Fields[field].Text)); err != nil {
			return err
		}
	}
	if p.nested.reach(row, p.cfg.Names, p.picks); p.cfg.KeepRaw {
		row.Text = p.asJSON(row)
	}
	p.next, p.done = p.next+1, p.done+1
	return nil
}

func (p *parquetScanner) isNative(field int) bool {
	l := p.sources[field]
	return l.native != nil && (l.nativeKind < Instant || p.cfg.Times[field]) && p.picks[field].cut == 0 && !p.cfg.KeepRaw
}

func (p *parquetScanner) read(l *leaf, v *parquet.Value, native bool, into *Field) {
	switch start := len(p.text); {
	case v.IsNull():
		*into = Field{Kind: Null}
	case native:
		*into = Field{Kind: l.nativeKind, Bits: l.native(v)}
	case l.kind == String:
		*into = Field{Kind: String, Text: v.ByteArray()}
	default:
		p.text = l.write(p.text, *v)
		*into = Field{Kind: l.kind, Text: p.text[start:]}
	}
}

func (p *parquetScanner) NextBlock(b *Block) {
	tooLong := func(l *leaf) bool { return l.page == nil || p.maxLength(int(l.page.Size())) != nil }
	if p.cfg.KeepRaw || slices.ContainsFunc(p.picks, func(at pick) bool { return at.cut > 0 }) || slices.ContainsFunc(p.leaves, tooLong) {
		return
	}
	b.Rows, b.line, b.table = min(BlockRows, p.buffered-p.next), p.done+1, p
	p.next, p.done, p.text = p.next+b.Rows, p.done+int64(b.Rows), p.text[:0]
}

// column reads a field of the last block, which has so many rows.
func (p *parquetScanner) column(field, size int, rows []uint8, into *Fields) {
	l := p.sources[field]
	if l == nil {
		clear(into[:])
		return
	}
	values, native := l.values[p.next-size:p.next], p.isNative(field)
	for _, row := range rows {
		v, f := &values[row], &into[row]
		switch { // the usual cases of read, without its call
		case native && !v.IsNull():
			f.Text, f.Kind, f.Bits = nil, l.nativeKind, l.native(v)
		case l.kind == String && !v.IsNull():
			f.Text, f.Kind = v.ByteArray(), String
		default:
			p.read(l, v, native, f)
		}
	}
}

// asJSON stands in for the text of a row.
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

// fill passes the buffered rows, and buffers at least one more.
func (p *parquetScanner) fill() (err error) {
	defer explainParquet(&err)
	for p.done == p.groupEnd {
		group := p.groups[p.group]
		for _, l := range p.leaves {
			l.open(group.ColumnChunks()[l.index].Pages())
		}
		p.group, p.groupEnd, p.buffered = p.group+1, p.groupEnd+group.NumRows(), 0
	}
	passed, left := p.buffered, p.groupEnd-p.done
	for _, l := range p.leaves {
		if l.values = l.values[passed:]; len(l.values) == 0 {
			if err := l.fill(); err != nil {
				return err
			}
		}
		left = min(left, int64(len(l.values)))
	}
	p.next, p.buffered = 0, int(left)
	p.in.SetProgress(float64(p.done) / float64(p.rows))
	return nil
}

func (l *leaf) open(pages parquet.Pages) {
	if l.release(); l.pages != nil {
		_ = l.pages.Close() // it only gives back its buffer
	}
	l.pages, l.values = pages, nil
}

func (l *leaf) release() {
	if l.page != nil {
		parquet.Release(l.page)
	}
	l.page = nil
}

// fill reads values, which share memory with the page.
func (l *leaf) fill() (err error) {
	for {
		if l.page != nil {
			n, err := l.reader.ReadValues(l.all[:])
			if l.values = l.all[:n]; err != nil && !errors.Is(err, io.EOF) {
				return err
			} else if n > 0 {
				return nil
			}
		}
		l.release()
		if l.page, err = l.pages.ReadPage(); err != nil {
			return err
		}
		l.reader = l.page.Values()
	}
}
