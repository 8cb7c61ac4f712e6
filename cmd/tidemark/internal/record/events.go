package record

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// Event is one record of the input.
type Event struct {
	// Line is the line on which the record starts, counting from 1. Numbering continues across
	// inputs; see Reader.Locate.
	Line          int64
	Time, Arrival eventtime.Time
	// Key is the text of the key column, or of several joined; see job.SplitKey. It shares memory
	// with the other keys of its block, so clone it to keep it for long.
	Key string
	// Source is the text of the source column. It is set for filtered records too.
	Source string
	// Zone is the time zone from the zone column, or nil if there is no such column.
	Zone *time.Location
	// Filtered is true if --where leaves the record out. It then has no key or cells, and its Time
	// is MinTime if that could not be read.
	Filtered bool
	// Err, if set, says why the record cannot be read. The rest of the input may be fine.
	Err *Error
}

// Events holds a run of events, with one slice for each field. Events are handed from one core to
// another at a cost for each byte, so the slices of unused fields stay empty.
type Events struct {
	Lines []int64
	// Times has MinTime for an event with an Err.
	Times    []eventtime.Time
	Keys     []string
	Filtered []bool
	// These three may be empty if the options name no such column.
	Arrivals []eventtime.Time
	Sources  []string
	Zones    []*time.Location

	errs  map[int]*Error
	cells []cell.Cell // row-major, with width cells for each event
	width int
}

// Len returns the number of events.
func (s *Events) Len() int { return len(s.Times) }

// At returns event i.
func (s *Events) At(i int) Event {
	if s.Times[i] == eventtime.MinTime && s.errs[i] != nil {
		return Event{Line: s.Lines[i], Err: s.errs[i]}
	}
	e := Event{Line: s.Lines[i], Time: s.Times[i], Key: s.Keys[i], Filtered: s.Filtered[i]}
	if len(s.Arrivals) > 0 {
		e.Arrival = s.Arrivals[i]
	}
	if len(s.Sources) > 0 {
		e.Source = s.Sources[i]
	}
	if len(s.Zones) > 0 {
		e.Zone = s.Zones[i]
	}
	return e
}

// Cells returns the values of event i, one for each of Options.Columns.
func (s *Events) Cells(i int) []cell.Cell { return s.cells[i*s.width : (i+1)*s.width : (i+1)*s.width] }

// Append adds a copy of event i of others, which have the same columns.
func (s *Events) Append(others *Events, i int) {
	at := s.Len()
	s.Lines, s.Times, s.Keys = append(s.Lines, others.Lines[i]), append(s.Times, others.Times[i]), append(s.Keys, others.Keys[i])
	s.Filtered, s.cells, s.width = append(s.Filtered, others.Filtered[i]), append(s.cells, others.Cells(i)...), others.width
	if len(others.Arrivals) > 0 {
		s.Arrivals = append(s.Arrivals, others.Arrivals[i])
	}
	if len(others.Sources) > 0 {
		s.Sources = append(s.Sources, others.Sources[i])
	}
	if len(others.Zones) > 0 {
		s.Zones = append(s.Zones, others.Zones[i])
	}
	if err := others.errs[i]; err != nil {
		s.fail(at, err)
	}
}

// Clone returns a copy that has its own memory.
func (s *Events) Clone() *Events {
	return &Events{
		slices.Clone(s.Lines), slices.Clone(s.Times), slices.Clone(s.Keys), slices.Clone(s.Filtered),
		slices.Clone(s.Arrivals), slices.Clone(s.Sources), slices.Clone(s.Zones), maps.Clone(s.errs), slices.Clone(s.cells), s.width,
	}
}

// Truncate leaves the first n events, and keeps the memory.
func (s *Events) Truncate(n int) {
	s.Lines, s.Times, s.Keys, s.Filtered, s.cells = s.Lines[:n], s.Times[:n], s.Keys[:n], s.Filtered[:n], s.cells[:n*s.width]
	s.Arrivals, s.Sources, s.Zones = s.Arrivals[:min(n, len(s.Arrivals))], s.Sources[:min(n, len(s.Sources))], s.Zones[:min(n, len(s.Zones))]
	if len(s.errs) > 0 {
		maps.DeleteFunc(s.errs, func(i int, _ *Error) bool { return i >= n })
	}
}

// reserve allocates room for n events in an empty s, to avoid the garbage of growing it.
func (s *Events) reserve(n int) {
	s.Lines, s.Times, s.Keys = make([]int64, 0, n), make([]eventtime.Time, 0, n), make([]string, 0, n)
	s.Filtered, s.cells = make([]bool, 0, n), make([]cell.Cell, 0, n*s.width)
}

// fail marks event i as unreadable.
func (s *Events) fail(i int, err *Error) {
	if s.errs == nil {
		s.errs = map[int]*Error{}
	}
	s.errs[i], s.Keys[i], s.Filtered[i] = err, "", false
	s.dropTimes(i)
	if clear(s.Cells(i)); len(s.Sources) > 0 {
		s.Sources[i] = ""
	}
}

func (s *Events) dropTimes(i int) {
	if s.Times[i] = eventtime.MinTime; len(s.Arrivals) > 0 {
		s.Arrivals[i] = eventtime.MinTime
	}
}

// extend adds n items to a column, and returns them for the caller to set.
func extend[T any](column *[]T, n int) []T {
	first := len(*column)
	*column = slices.Grow(*column, n)[:first+n]
	return (*column)[first:]
}
