package job

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

func TestRanksPickWhatExactComparisonsDo(t *testing.T) {
	cells := []cell.Cell{{}, cell.OfFloat(math.NaN()), cell.OfFloat(math.Copysign(0, -1))}
	for step := range int64(10) {
		cells = append(cells, cell.OfUint(math.MaxUint64-uint64(step)))
		for _, n := range []int64{0, -5, 1 << 53, math.MinInt64, math.MaxInt64 - 9} {
			cells = append(cells, cell.OfInt(n+step), cell.OfFloat(math.Float64frombits(math.Float64bits(float64(n))+uint64(step))))
		}
	}
	cells = append(cells, cell.OfFloat(math.Inf(1)), cell.OfFloat(math.Inf(-1)))
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		events := make([]Cells, 1+random.IntN(4))
		for i := range events {
			events[i] = Cells{cells[random.IntN(len(cells))]}
		}
		for _, d := range []direction{1, -1} {
			var want, got [1]extreme
			for _, event := range events {
				d.offer(&want[0], event[0])
			}
			d.addEach(got[:], make([]column.Slot, len(events)), events, 0)
			require.Equal(t, want, got, "%v of %v", d, events)
		}
	}
}
