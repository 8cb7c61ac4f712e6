package sketch_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/sketch"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// overAMinute returns fn of the numbers from 1 to 60,000, which come one each millisecond.
func overAMinute[R any](fn aggregate.Function[int64, R]) (value R) {
	op, err := slicer.New[string](fn, slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Minute)}})
	if err != nil {
		log.Fatal(err)
	}
	for i := range int64(60_000) {
		if _, err := op.Add("/checkout", eventtime.UnixMilli(i), i+1); err != nil {
			log.Fatal(err)
		}
	}
	op.Flush(func(r slicer.Result[string, R]) { value = r.Value })
	return value
}

func ExampleQuantile() {
	p99 := sketch.Quantile[int64](sketch.TDigest{}, 0.99)
	fmt.Printf("%.3g\n", overAMinute(p99))
	// Output: 5.94e+04
}

func ExampleQuantiles() {
	quartiles := sketch.Quantiles[int64](sketch.GreenwaldKhanna{RankError: 0.001}, 0.25, 0.5, 0.75)
	fmt.Printf("%.2g\n", overAMinute(quartiles))
	// Output: [1.5e+04 3e+04 4.5e+04]
}

func ExampleDistinct() {
	users := sketch.Distinct[int64](sketch.HyperLogLog{})
	fmt.Println(overAMinute(users))
	// Output: 59350
}
