// Package job builds a job from text: its windows, and its aggregates by name,
// as one function over the cells of a record.
package job

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/base/zones"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/expression"
	"github.com/tidemark/tidemark/internal/spec/stamp"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

type (
	// Cells are an event's values, as Job.Columns lists them. The function
	// does not keep the slice.
	Cells = []cell.Cell
	// Values hold one result for each aggregate.
	Values = []Value
	// Result is one row.
	Result = slicer.Result[string, Values]
)

// Spec is a job as a user types it.
type Spec struct {
	Windows []string
	// Each of Aggregates is a list, such as "count,sum(fare)". The default is count.
	Aggregates []string
	// Value is the column of the aggregates that name none.
	Value string
	// Dedupe and Gap name the columns of an event's id and of its own gap.
	Dedupe, Gap string
	// Until is an expression that holds for a session's closing event.
	Until string
	// Closed is left, the default, or right.
	Closed string
	// Fill is previous, linear or a number.
	Fill string
	// Zone is that of calendar windows and of times that name none. It may be nil, for UTC.
	Zone *time.Location
	// Zoned says that each event names the zone of those windows.
	Zoned     bool
	DateOrder stamp.Order
}

// Job is a parsed Spec.
type Job struct {
	// Config has its Windows, ClosedRight and MergeSlices set. The rest is the caller's to fill in.
	Config   slicer.Config
	Function aggregate.Function[Cells, Values]
	// Columns are those to read. A name may come twice, with different types.
	Columns []cell.Column
	// Windows and Aggregates are the names as typed, or as given with "as".
	Windows, Aggregates []string
	calls               []call
	scope               expression.Scope
}

// Parse returns the job that spec describes.
func Parse(spec Spec) (*Job, error) {
	if len(spec.Windows) == 0 {
		return nil, errors.New("no window is given; name one, such as --window 1m")
	}
	if spec.Closed != "" && spec.Closed != "left" && spec.Closed != "right" {
		return nil, fmt.Errorf("closed %q: want left or right", spec.Closed)
	}
	spec.Zone = cmp.Or(spec.Zone, time.UTC)
	j := &Job{scope: expression.Scope{Zone: spec.Zone, ReadTime: stamp.Alone(spec.Zone, spec.DateOrder)}, Config: slicer.Config{MergeSlices: true, ClosedRight: spec.Closed == "right"}}
	for _, text := range spec.Windows {
		window, err := spec.parseWindow(text)
		if err != nil {
			return nil, err
		}
		j.Config.Windows, j.Windows = append(j.Config.Windows, window), append(j.Windows, strings.TrimSpace(text))
	}
	calls, err := parseCalls(spec.Aggregates)
	if err != nil {
		return nil, err
	}
	b := builder{defaultColumn: spec.Value, size: len(calls)}
	for _, c := range calls {
		if err := b.add(c); err != nil {
			return nil, err
		}
		j.Aggregates = append(j.Aggregates, c.label)
	}
	r := b.recipe()
	if spec.Fill != "" {
		if r, err = filled(r, b.size, spec.Fill); err != nil {
			return nil, err
		}
	}
	if r, err = b.ruled(r, spec, j.scope); err != nil {
		return nil, err
	}
	j.Function, j.Columns, j.calls = wrap(r), b.columns, calls
	return j, nil
}

// parseWindow puts a calendar window that names no zone in the job's.
func (spec *Spec) parseWindow(text string) (windowtypes.Definition, error) {
	inUTC, err := windowtypes.Parse(text)
	if err != nil || spec.Zoned || !strings.HasPrefix(inUTC.String(), "calendar:") || strings.Contains(text, "@") {
		return inUTC, err
	}
	local, err := windowtypes.Parse(inUTC.String() + "@" + zones.Name(spec.Zone))
	if err == nil {
		shape.Ref(local).Shape().Formerly = shape.Ref(inUTC).Shape()
	}
	return local, err
}

// IsCount reports whether the window at index is a count window, whose rows have a seq.
func (j *Job) IsCount(index int) bool {
	return index != slicer.NoWindow && shape.Ref(j.Config.Windows[index]).Shape().Kind == shape.Count
}
