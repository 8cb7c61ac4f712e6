package scenario

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// tolerance is the relative difference allowed between floats.
const tolerance = 1e-9

type test func(*job.Result) bool

// pattern is an expected row: a test for each field that it gives.
type pattern struct {
	node  *yaml.Node
	tests []test
	place *place // if it gives both the key and the end
}

type place struct {
	key string
	end eventtime.Time
}

func (p *pattern) matches(r *job.Result) bool {
	return !slices.ContainsFunc(p.tests, func(passes test) bool { return !passes(r) })
}

func (s *Scenario) readPatterns(n *yaml.Node) ([]pattern, error) {
	if n.Kind != yaml.SequenceNode {
		return nil, errorAt(n, "expect must be a list of rows, or [] for none")
	}
	known := append([]string{"window", "key", "start", "end", "kind", "seq"}, s.Job.Aggregates...)
	patterns := make([]pattern, len(n.Content))
	for i, row := range n.Content {
		f, err := fieldsOf(row, "a row", known...)
		if err != nil {
			return nil, err
		}
		p := &patterns[i]
		p.node = row
		var at place
		for pair := range slices.Chunk(row.Content, 2) {
			next, err := s.readTest(pair[0].Value, pair[1], &at)
			if err != nil {
				return nil, err
			}
			p.tests = append(p.tests, next)
		}
		if f["key"] != nil && f["end"] != nil {
			p.place = &at
		}
	}
	return patterns, nil
}

// readTest returns the test for one field of an expected row. It also stores a key or an end in at.
func (s *Scenario) readTest(field string, n *yaml.Node, at *place) (_ test, err error) {
	switch field {
	case "window":
		window, err := windowtypes.Parse(n.Value)
		if err != nil {
			return nil, errorAt(n, "%w", err)
		}
		return func(r *job.Result) bool { return r.Window.String() == window.String() }, nil
	case "key":
		at.key, err = optional(n, readScalar)
		return func(r *job.Result) bool { return r.Key == at.key }, err
	case "start":
		start, err := readTime(n)
		return func(r *job.Result) bool { return r.Start == start }, err
	case "end":
		at.end, err = readTime(n)
		return func(r *job.Result) bool { return r.End == at.end }, err
	case "kind":
		kind, err := readName(n, slicer.Silence)
		return func(r *job.Result) bool { return r.Kind == kind }, err
	case "seq":
		seq, err := strconv.ParseInt(n.Value, 10, 64)
		if err != nil {
			return nil, errorAt(n, "want a whole number, not %s", oneLine(n))
		}
		return func(r *job.Result) bool { return r.Kind != slicer.Silence && s.Job.IsCount(r.Index) && r.Seq == seq }, nil
	}
	index := slices.Index(s.Job.Aggregates, field)
	return func(r *job.Result) bool {
		if r.Value == nil {
			return isNull(n)
		}
		return describes(n, r.Value[index])
	}, nil
}

// describes reports whether n is a way to write v.
func describes(n *yaml.Node, v job.Value) bool {
	switch {
	case v.List != nil:
		return n.Kind == yaml.SequenceNode && slices.EqualFunc(n.Content, v.Items(), describes)
	case n.Kind != yaml.ScalarNode:
		return false
	case isNull(n) || v.IsNull():
		return isNull(n) && v.IsNull()
	case v.Cell.Kind == cell.Text:
		return n.Value == v.Cell.Text()
	}
	c, ok := parseNumber(n.Value)
	if v.Cell.Kind == cell.Int || v.Cell.Kind == cell.Uint && c.Kind == cell.Uint {
		return ok && v.Near(job.Value{Cell: c}, 0)
	}
	return ok && v.Near(job.Value{Cell: c}, tolerance)
}

// pairing finds a maximum matching between patterns and rows. A pattern with few fields may fit
// several rows, so taking the first row that fits could leave another pattern without one.
type pairing struct {
	patterns []pattern
	rows     []job.Result
	all      []int
	byPlace  map[place][]int
	owner    []int // for each row: its pattern, or unpaired
	triedBy  []int // for each row: the last search that tried to reassign it
}

const unpaired = -1

// compare returns the patterns that find no row, and the rows left over.
func compare(patterns []pattern, rows []job.Result) (missing []pattern, unexpected []job.Result) {
	p := pairing{patterns: patterns, rows: rows, byPlace: map[place][]int{}}
	for i, r := range rows {
		at := place{r.Key, r.End}
		p.all, p.byPlace[at] = append(p.all, i), append(p.byPlace[at], i)
		p.owner, p.triedBy = append(p.owner, unpaired), append(p.triedBy, unpaired)
	}
	for i := range patterns {
		if !p.pair(i, i) {
			missing = append(missing, patterns[i])
		}
	}
	for i, owner := range p.owner {
		if owner == unpaired {
			unexpected = append(unexpected, rows[i])
		}
	}
	return missing, unexpected
}

// pair finds a row for a pattern, and moves other patterns to other rows if necessary.
func (p *pairing) pair(index, search int) bool {
	wanted, candidates := &p.patterns[index], p.all
	if wanted.place != nil {
		candidates = p.byPlace[*wanted.place]
	}
	for _, row := range candidates {
		if p.owner[row] == unpaired && wanted.matches(&p.rows[row]) {
			p.owner[row] = index
			return true
		}
	}
	for _, row := range candidates {
		if p.triedBy[row] == search || !wanted.matches(&p.rows[row]) {
			continue
		}
		if p.triedBy[row] = search; p.pair(p.owner[row], search) {
			p.owner[row] = index
			return true
		}
	}
	return false
}
