// Package stage has the later stages of a job. Each reads a changelog, and writes one.
//
// A stage is a pure state machine. The on-time rows of an advance come in order of end, so each
// tells it that all earlier windows are complete. That bounds its memory in a long advance, and
// makes its output the same whether or not it hears of the advances that had no rows.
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
	// Take and Advance return errFull if their output must be read first. The call is then repeated.
	Take(slicer.Result[K, R]) error
	// Advance ends the advance that the rows so far belong to.
	Advance(watermark eventtime.Time) error
	// Watermark returns that of the last Advance.
	Watermark() eventtime.Time
	// Rows describes what it writes.
	Rows() Rows
	// Held returns the number of rows and accumulators that it keeps.
	Held() int

	// Peek returns the present value of its unexpired windows, given all those of its input, each in order of end.
	// It must have taken all input. It changes nothing but the list.
	Peek(input []slicer.Result[K, R]) ([]slicer.Result[K2, R2], error)

	// Save and Load also store the input that it has not read. Only a stage that can be full has any.
	Save(w io.Writer, layer codec.Layer, unread *changelog.Ready[K, R]) error
	// Load is for an unused stage, and Reindex must follow. After an error the stage is of no use.
	Load(from codec.Layers, unread *changelog.Ready[K, R]) error
	// Reindex takes the present index, or -1, of each definition of the saved input, and returns those of the output.
	Reindex(indexes []int) ([]int, error)
}

var errFull = errors.New("the stage has enough output")

// New makes a stage that reads some rows, and appends to out.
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
	// Staged says that a roll-up has written them.
	Staged bool
	// PerKey says that each key has its own watermark, and Alerts that there are rows of the kind slicer.Silence.
	PerKey, Alerts bool
	// Early says that there are early rows.
	Early bool
	// Unstorable says why no snapshot could hold the state of the job so far, once it has some. It may be nil.
	Unstorable error
}

// Timed returns r for a job with a watermark and a pacing.
func (r Rows) Timed(perKey bool, pacing flow.Pacing) Rows {
	r.PerKey, r.Alerts, r.Early = perKey, pacing.AlertAfter > 0, pacing.Early > 0
	return r
}

// checkAcrossKeys refuses the input of a stage that combines the rows of different keys.
func (r Rows) checkAcrossKeys(stage string) error {
	switch {
	case r.PerKey:
		return fmt.Errorf("%w: a %s combines the keys of a window once that is complete for all of them, and with a watermark for each key there is no such time", slicer.ErrConfig, stage)
	case r.Alerts:
		return fmt.Errorf("%w: a %s reads windows, and would lose the alerts of silent keys; watch for those in a job of its own", slicer.ErrConfig, stage)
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

// Indexes returns those of the definitions, for a Reindex that changes none.
func (r Rows) Indexes() []int {
	indexes := make([]int, len(r.Windows))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// Due returns the least watermark that brings the on-time row of a window.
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

// includesEnd reports whether the windows of a definition cover the end that they state.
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
