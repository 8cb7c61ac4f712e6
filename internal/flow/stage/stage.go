// Package stage has the stages that can follow a job's windows: tops, roll-ups and filters. Each
// reads a changelog and writes a changelog.
//
// A stage is a deterministic state machine. The on-time rows of an advance arrive in order of end,
// so each row tells the stage that all earlier windows are complete. That bounds its memory during
// a long advance. It also makes its output the same whether or not it is told about advances
// without rows, which depends on the batches.
package stage

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

// Stage reads rows of type R, and writes rows of type R2.
type Stage[K, K2 comparable, R, R2 any] interface {
	// Take reads one row. Take and Advance return errFull if the output must be read first, and the
	// call must then be repeated.
	Take(slicer.Result[K, R]) error
	// Advance ends the advance that produced the rows so far.
	Advance(watermark eventtime.Time) error
	// Watermark returns the watermark of the last Advance.
	Watermark() eventtime.Time
	// Rows describes what it writes.
	Rows() Rows
	// Held returns the number of rows and accumulators that it keeps.
	Held() int

	// Peek returns the current values of the stage's unexpired windows, given all those of its
	// input. Both are in order of end. The stage must have read all its input. Peek may reorder the
	// slice, but changes no state.
	Peek(input []slicer.Result[K, R]) ([]slicer.Result[K2, R2], error)

	// Save and Load include the input that the stage has not read yet. Only a stage that returns
	// errFull has any.
	Save(w io.Writer, layer codec.Layer, unread *changelog.Ready[K, R]) error
	// Load restores an unused stage, and must be followed by Reindex. After an error, discard the
	// stage.
	Load(from codec.Layers, unread *changelog.Ready[K, R]) error
	// Reindex takes the new index of each definition of the saved input, or -1 for one that was
	// removed. It returns the same for the stage's output.
	Reindex(indexes []int) ([]int, error)
}

var errFull = errors.New("the stage has enough output")

// New creates a stage that reads the changelog that in describes, and appends to out.
type New[K, K2 comparable, R, R2 any] func(in Rows, out *changelog.Ready[K2, R2]) (Stage[K, K2, R, R2], error)

// Rows describes a changelog.
type Rows struct {
	Windows  []windowtypes.Definition
	Lateness time.Duration
	// Final says that a row comes when its window expires.
	Final        bool
	ClosedRight  bool
	HeldSessions bool
	Limits       slicer.Limits
	// Staged says that the rows are the output of a roll-up.
	Staged bool
	// PerKey says that each key has its own watermark, and Alerts that there are rows of the kind slicer.Silence.
	PerKey, Alerts bool
	// Early says that there are early rows.
	Early bool
	// Unstorable, if not nil, is the error that a snapshot of the job up to here would give once it
	// has state.
	Unstorable error
}

// Timed returns r with the fields that depend on the job's watermark and pacing.
func (r Rows) Timed(perKey bool, pacing flow.Pacing) Rows {
	r.PerKey, r.Alerts, r.Early = perKey, pacing.AlertAfter > 0, pacing.Early > 0
	return r
}

// checkAcrossKeys returns an error if r cannot be the input of a stage that combines keys.
func (r Rows) checkAcrossKeys(stage string) error {
	switch {
	case r.PerKey:
		return fmt.Errorf("%w: a %s combines the keys of a window when it is complete for all of them, but with a watermark for each key there is no such time; use one shared watermark", slicer.ErrConfig, stage)
	case r.Alerts:
		return fmt.Errorf("%w: a %s reads only windows, so it would lose the alerts of silent keys; use a separate job for the alerts", slicer.ErrConfig, stage)
	}
	return nil
}

// RowsOf describes the results of an operator.
func RowsOf[V, R any](cfg slicer.Config, fn column.Ref[V, R]) Rows {
	rules := fn.Recipe().Rules
	return Rows{
		Windows: cfg.Windows, Lateness: cfg.Lateness, Final: cfg.Final || rules.Final(), ClosedRight: cfg.ClosedRight,
		HeldSessions: rules.HoldSessions(), Limits: cfg.Limits, Unstorable: codec.CheckLayout("the accumulator of "+fn.Recipe().Name, fn.Recipe().Layout),
	}
}

// Indexes returns 0, 1, 2, … for the definitions, which is the argument of a Reindex that changes
// nothing.
func (r Rows) Indexes() []int {
	indexes := make([]int, len(r.Windows))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// Due returns the lowest watermark at which a window's on-time row is emitted.
func (r Rows) Due(d windowtypes.Definition, end eventtime.Time) eventtime.Time {
	if r.includesEnd(d) {
		end = end.Add(1)
	}
	if r.Final || r.anyInOrder() {
		return end.Add(r.Lateness)
	}
	return end
}

func (r Rows) anyInOrder() bool {
	return slices.ContainsFunc(r.Windows, func(d windowtypes.Definition) bool { return shapeOf(d).InOrderUnder(r.HeldSessions) })
}

// includesEnd reports whether a definition's windows include their End.
func (r Rows) includesEnd(d windowtypes.Definition) bool {
	s := shapeOf(d)
	return s.Kind == shape.Trailing || s.Kind == shape.Pairs || r.ClosedRight && s.Fixed()
}

func shapeOf(d windowtypes.Definition) *shape.Shape { return shape.Ref(d).Shape() }

// reindexed returns the present index of a saved row's definition, or -1.
func reindexed(indexes []int, saved int) (int, error) {
	if saved < 0 || saved >= len(indexes) {
		return 0, fmt.Errorf("%w: a stage holds a row of window %d", snapshot.ErrCorrupt, saved)
	}
	return indexes[saved], nil
}
