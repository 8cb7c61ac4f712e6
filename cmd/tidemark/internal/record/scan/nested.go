package scan

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// nested finds fields inside JSON that is embedded in a string.
type nested struct {
	walker
	exactNames bool
}

func newNested(maxDepth int, exactNames bool) *nested {
	buf := intake.NewBuffer(intake.NewInput(nil), intake.Config{MaxRecord: math.MaxInt})
	return &nested{walker{buf: buf, maxDepth: maxDepth, hits: make([]hit, 2)}, exactNames}
}

// search returns the field at a path in text. isJSON is false unless text is a JSON object or
// array.
func (n *nested) search(text []byte, path string, loose bool) (found Field, isJSON bool) {
	if text = bytes.TrimSpace(text); len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return Field{}, false
	}
	n.buf.Load(text)
	n.targets = append(n.targets[:0], target{path: path, loose: loose})
	if n.walk() != len(text) {
		return Field{}, false
	}
	found = n.field(n.hits[0])
	found.Text = bytes.Clone(found.Text)
	return found, true
}

// reach replaces each field whose pick has a path with the value at that path.
func (n *nested) reach(row *Row, names []string, picks []pick) {
	for i, p := range picks {
		f := &row.Fields[i]
		if p.cut == 0 {
			continue
		} else if len(f.Text) == 0 && f.Kind <= Literal {
			f.Kind = Absent
			continue
		}
		found, isJSON := n.search(f.Text, names[i][p.cut:], false)
		if found.Kind == Absent && !n.exactNames {
			found, _ = n.search(f.Text, fold(names[i][p.cut:]), true)
		}
		if *f = found; !isJSON {
			row.Fault = fmt.Errorf("column %q holds no JSON, so there is no %q", names[i][:p.cut-1], names[i])
		}
	}
}

// pick locates a wanted name. place is the index of its column. If cut is not 0, the value is at
// the path name[cut:] in that column's JSON.
type pick struct{ place, cut int }

// findPath is findColumn for a name that may continue as a path into a column's JSON.
func findPath(header []string, name string, exactOnly bool) (places []int, cut int) {
	places = findColumn(header, name, exactOnly)
	for end := strings.LastIndexByte(name, '.'); len(places) == 0 && end > 0; end = strings.LastIndexByte(name[:end], '.') {
		places, cut = findColumn(header, name[:end], exactOnly), end+1
	}
	return places, cut
}

// picksOf returns a pick for each name. Its place is -1 if the header lacks the name.
func picksOf(header, names []string, exactOnly bool) []pick {
	picks := make([]pick, len(names))
	for i, name := range names {
		if places, cut := findPath(header, name, exactOnly); len(places) > 0 {
			picks[i] = pick{places[0], cut}
		} else {
			picks[i].place = -1
		}
	}
	return picks
}

// validCut reports whether a cut read from a cursor is possible for name.
func validCut(name string, cut int) bool {
	return cut == 0 || cut > 1 && cut <= len(name) && name[cut-1] == '.'
}
