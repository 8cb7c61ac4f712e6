package job

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/testkit/model"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
)

type row map[string]cell.Cell

// drawRow fills columns of every kind. Its floats are quarters, which add up without rounding.
func drawRow(t *rapid.T) row {
	null := rapid.Just(cell.Cell{})
	small := rapid.Map(rapid.Int64Range(-3, 3), cell.OfInt)
	quarters := rapid.Map(rapid.IntRange(-12, 12), func(n int) cell.Cell { return cell.OfFloat(float64(n) / 4) })
	huge := rapid.Map(rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, 1<<53 + 1, 1 << 53, -1}), cell.OfInt)
	text := rapid.Map(rapid.SampledFrom([]string{"a", "B", "007"}), cell.OfText)
	return row{
		"mixed":  rapid.OneOf(null, small, quarters).Draw(t, "mixed"),
		"weight": rapid.OneOf(null, small).Draw(t, "weight"),
		"huge":   rapid.OneOf(null, huge).Draw(t, "huge"),
		"any":    rapid.OneOf(null, small, quarters, huge, text).Draw(t, "any"),
	}
}

// allCalls puts each aggregate over each column that it takes.
func allCalls() []string {
	calls := []string{"count", "argmin(mixed,any)", "argmax(huge,any)", "weighted_mean(mixed,weight)"}
	for _, name := range slices.Sorted(maps.Keys(naive)) {
		columns := []string{"mixed"}
		switch name {
		case "histogram":
			columns = []string{"mixed,-1,0.5"}
		case "bit_or", "bit_and":
			columns = []string{"huge"}
		case "sum", "mean", "min", "max", "range":
			columns = []string{"mixed", "huge"}
		case "count", "distinct", "first", "last", "collect", "union", "top2", "top2_counts":
			columns = []string{"any"}
		}
		for _, column := range columns {
			calls = append(calls, name+"("+column+")")
		}
	}
	return calls
}

func naiveCall(call string, rows []row) Value {
	if call == "count" {
		return intValue(int64(len(rows)))
	}
	name, arguments, _ := strings.Cut(strings.TrimSuffix(call, ")"), "(")
	column, label, picks := strings.Cut(arguments, ",")
	picks = picks && name != "histogram"
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return r[column].Kind == cell.Null || picks && r[label].Kind == cell.Null
	})
	if !picks {
		var cells []cell.Cell
		for _, r := range rows {
			cells = append(cells, r[column])
		}
		return naive[name](cells)
	}
	if len(rows) == 0 {
		return Value{}
	}
	if name == "weighted_mean" {
		return naiveWeightedMean(rows, column, label)
	}
	byScore := func(a, b row) int { return naiveCompare(a[column], b[column]) }
	if name == "argmin" {
		return cellValue(slices.MinFunc(rows, byScore)[label])
	}
	return cellValue(slices.MaxFunc(rows, byScore)[label])
}

func TestEveryAggregateAgreesWithTheModelAcrossSnapshots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls := rapid.SliceOfNDistinct(rapid.SampledFrom(allCalls()), 1, 12, rapid.ID).Draw(t, "calls")
		j, err := Parse(Spec{Windows: []string{"7s", "sliding:9s/2s", "session:2s", "count:4/3"}, Aggregates: calls})
		require.NoError(t, err)
		j.Config.Lateness, j.Config.EmptyWindows = 4*time.Second, 3
		op, err := newOperator(j)
		require.NoError(t, err)
		m := model.New[string](func(rows []row) (values Values) {
			for _, call := range calls {
				values = append(values, naiveCall(call, rows))
			}
			return values
		}, j.Config)

		cells := make(Cells, len(j.Columns)) // reused, as a reader's are
		for now := range int64(40) {
			r, at := drawRow(t), eventtime.Unix(now-rapid.Int64Range(0, 8).Draw(t, "behind"))
			for i, column := range j.Columns {
				cells[i] = r[column.Name]
			}
			outcome, err := op.Add("k", at, cells)
			require.NoError(t, err)
			require.Equal(t, m.Add("k", at, r), outcome)
			if now%13 == 12 {
				op = reopened(t, j, op)
			}
			requireAdvance(t, calls, m.Advance(eventtime.Unix(now-3)), op, eventtime.Unix(now-3))
		}
		requireAdvance(t, calls, m.Flush(), op, eventtime.MaxTime)
	})
}

func reopened(t require.TestingT, j *Job, op *operator) *operator {
	var saved bytes.Buffer
	require.NoError(t, op.Snapshot(&saved))
	fresh, err := newOperator(j)
	require.NoError(t, err)
	require.NoError(t, fresh.Restore(&saved))
	return fresh
}

// rounding matches the aggregates that divide. All others must be exact.
var rounding = regexp.MustCompile(`^(mean|variance|stddev|p99)`)

func requireAdvance(t require.TestingT, calls []string, want []Result, op *operator, w eventtime.Time) {
	var got []Result
	op.Advance(w, func(r Result) { got = append(got, r) })
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, [2]eventtime.Time{want[i].Start, want[i].End}, [2]eventtime.Time{got[i].Start, got[i].End})
		require.Len(t, got[i].Value, len(want[i].Value))
		for place, value := range want[i].Value {
			tolerance, found := 0.0, got[i].Value[place]
			if rounding.MatchString(calls[place]) {
				tolerance = 1e-9
			}
			require.True(t, value.Near(found, tolerance), "%s: want %v, got %v", calls[place], value, found)
		}
	}
}

func TestFilledRowsSurviveASnapshot(t *testing.T) {
	for fill, want := range map[string]string{
		"previous": `[0 2 [[2,1]] null]`, "linear": `[0 3 null null]`, "-1.5": `[0 -1.5 -1.5 -1.5]`,
	} {
		j, err := Parse(Spec{Windows: []string{"1s"}, Aggregates: []string{"count,max(v),top1_counts(v),collect(none)"}, Fill: fill})
		require.NoError(t, err)
		j.Config.EmptyWindows = 9
		op, err := newOperator(j)
		require.NoError(t, err)
		var rows []string
		for _, second := range []int64{2, 5, 9} {
			_, err := op.Add("k", eventtime.Unix(second), Cells{cell.OfInt(second), cell.OfInt(second), {}})
			require.NoError(t, err)
			op.Advance(eventtime.Unix(second+1), func(r Result) { rows = append(rows, fmt.Sprint(r.Value)) })
			op = reopened(t, j, op)
		}
		require.Equal(t, want, rows[1], fill)
	}
}
