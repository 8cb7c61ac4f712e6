package scan

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

var errPageShort = errors.New("a page has fewer values than rows")

// page is the unread rows of one page of a column.
type page struct {
	source parquet.Page // owns the memory of the rest
	rows   int
	// levels has the definition level of each row. It is nil if no row is null.
	levels []byte
	// The non-null rows take their values from the dictionary through indexes or, if that is nil,
	// in sequence. next is the position of the next one.
	indexes []int32
	next    int32
	values
	err error
}

// values are those of a page or of a dictionary, as the library has decoded them.
type values struct {
	data []byte
	// Each value has width bytes, unless there are offsets.
	offsets        []uint32
	width          int
	count, longest int
	dictionary     *cell.Dictionary // nil for those of a page
}

func (v *values) at(i int32) []byte {
	if v.offsets != nil {
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
	return v.data[int(i)*v.width:][:v.width]
}

var widths = map[encoding.Kind]int{encoding.Boolean: 1, encoding.Int32: 4, encoding.Float: 4, encoding.Int64: 8, encoding.Double: 8, encoding.Int96: 12}

// valuesOf checks all that values.at relies on, since a damaged file must not make that panic.
func valuesOf(decoded encoding.Values) (v values, err error) {
	v.data, _ = decoded.Data()
	switch v.width = widths[decoded.Kind()]; decoded.Kind() {
	case encoding.ByteArray:
		_, v.offsets = decoded.Data()
		for ; v.count+1 < len(v.offsets); v.count++ {
			start, end := v.offsets[v.count], v.offsets[v.count+1]
			if end < start || uint64(end) > uint64(len(v.data)) {
				return v, errPageShort
			}
			v.longest = max(v.longest, int(end-start))
		}
		return v, nil
	case encoding.FixedLenByteArray:
		_, v.width = decoded.FixedLenByteArray()
	case encoding.Boolean:
		v.data = unpackBits(v.data)
	default:
	}
	v.count, v.longest = len(v.data)/v.width, v.width
	return v, nil
}

func unpackBits(packed []byte) []byte {
	bits := make([]byte, 8*len(packed))
	for i := range bits {
		bits[i] = packed[i/8] >> (i % 8) & 1
	}
	return bits
}

// take consumes len(places) rows, and stores the index of each one's value, or -1 for null. A row
// has a value if its definition level equals defined.
func (p *page) take(places []int32, defined byte) {
	p.rows -= len(places)
	switch {
	case p.levels != nil:
		for i, level := range p.levels[:len(places)] {
			if places[i] = -1; level != defined {
				continue
			}
			if places[i] = p.next; p.indexes != nil {
				places[i] = p.indexes[p.next]
			}
			p.next++
		}
		p.levels = p.levels[len(places):]
		return
	case p.indexes != nil:
		copy(places, p.indexes[p.next:])
	default:
		for i, first := 0, p.next; i < len(places); i++ {
			places[i] = first + int32(i)
		}
	}
	p.next += int32(len(places))
}

// pageReader reads the pages of a column across row groups. It decompresses the next page on
// another goroutine while the current one is in use. Each goroutine ends after one page.
type pageReader struct {
	ahead chan page

	// The rest belongs to that goroutine.
	column int
	groups []parquet.RowGroup // not yet opened
	pages  parquet.Pages
	left   int64 // rows of the open group

	dictionary parquet.Dictionary
	entries    values
}

func newPageReader(groups []parquet.RowGroup, column int) *pageReader {
	r := &pageReader{ahead: make(chan page, 1), column: column, groups: groups}
	go r.readAhead()
	return r
}

// next returns a page that has rows, or an error.
func (r *pageReader) next() page {
	p := <-r.ahead
	if p.err != nil {
		r.ahead <- p
	} else {
		go r.readAhead()
	}
	return p
}

func (r *pageReader) readAhead() {
	var p page
	for p.rows == 0 && p.err == nil {
		p = page{}
		p.err = r.read(&p)
	}
	r.ahead <- p
}

func (r *pageReader) read(p *page) (err error) {
	defer explainParquet(&err)
	for ; r.left <= 0; r.groups = r.groups[1:] {
		if r.pages != nil {
			_ = r.pages.Close() // Close only releases a buffer
		}
		if len(r.groups) == 0 {
			return io.ErrUnexpectedEOF
		}
		r.pages, r.left = r.groups[0].ColumnChunks()[r.column].Pages(), r.groups[0].NumRows()
	}
	if p.source, err = r.pages.ReadPage(); err != nil {
		return err
	}
	p.rows = int(min(p.source.NumValues(), r.left))
	r.left -= int64(p.rows)
	present := int(p.source.NumValues() - p.source.NumNulls())
	if p.source.NumNulls() > 0 {
		p.levels = p.source.DefinitionLevels()
	}
	if present == 0 {
		return nil
	}
	return r.findValues(p, present)
}

// findValues sets the page's values. It relies on the library to check that each index is within
// the dictionary.
func (r *pageReader) findValues(p *page, present int) (err error) {
	decoded, dictionary := p.source.Data(), p.source.Dictionary()
	if dictionary == nil {
		if p.values, err = valuesOf(decoded); p.count < present {
			return errPageShort
		}
		return err
	}
	if dictionary != r.dictionary {
		r.dictionary = dictionary
		r.entries, err = valuesOf(dictionary.Page().Data())
		r.entries.dictionary = &cell.Dictionary{Len: r.entries.count}
	}
	if p.values, p.indexes = r.entries, decoded.Int32(); len(p.indexes) < present {
		return errPageShort
	}
	return err
}
