package rolling_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/rolling"
	"github.com/tidemark/tidemark/eventtime"
)

// The highest reading of the last minute.
func Example() {
	w, err := rolling.New(aggregate.Max[int](), rolling.Config{Age: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	for i, reading := range []int{9, 4, 6, 2} {
		if err := w.Insert(eventtime.Unix(int64(25*i)), reading); err != nil {
			log.Fatal(err)
		}
		fmt.Println(w.Query())
	}
	w.Advance(eventtime.Unix(120)) // time passes without a reading
	fmt.Println(w.Query())
	// Output:
	// 9 <nil>
	// 9 <nil>
	// 9 <nil>
	// 6 <nil>
	// 2 <nil>
}

// slide inserts the values, and prints the result after each.
func slide[V, R any](w rolling.Window[V, R], values ...V) {
	var results []R
	for _, v := range values {
		if err := w.Insert(0, v); err != nil {
			log.Fatal(err)
		}
		result, err := w.Query()
		if err != nil {
			log.Fatal(err)
		}
		results = append(results, result)
	}
	fmt.Println(results)
}

func ExampleNewRecompute() {
	w, err := rolling.NewRecompute(aggregate.Collect[string](), rolling.Config{Count: 2})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, "a", "b", "c")
	// Output:
	// [[a] [a b] [b c]]
}

func ExampleNewSubtract() {
	w, err := rolling.NewSubtract(aggregate.Sum[int](), rolling.Config{Count: 3})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 1, 2, 3, 4, 5)
	// Output:
	// [1 3 6 9 12]
}

func ExampleNewPanes() {
	w, err := rolling.NewPanes(aggregate.Mean[float64](), 2, rolling.Config{Count: 4})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 2, 4, 6, 8, 10, 12)
	// Output:
	// [2 3 4 5 7 9]
}

func ExampleNewDeque() {
	w, err := rolling.NewDeque(aggregate.Range[int](), rolling.Config{Count: 3})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 9, 4, -2, -6, 7)
	// Output:
	// [0 5 11 10 13]
}

func ExampleNewMoments() {
	w, err := rolling.NewMoments[float64](rolling.Config{Count: 2})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 1e9+1, 1e9+3, 1e9+9)
	// Output:
	// [{1.000000001e+09 NaN} {1.000000002e+09 2} {1.000000006e+09 18}]
}

func ExampleNewTwoStacks() {
	w, err := rolling.NewTwoStacks(aggregate.Sum[float64](), rolling.Config{Count: 2})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 1e17, 1, 2)
	// Output:
	// [1e+17 1e+17 3]
}

func ExampleNewDABA() {
	w, err := rolling.NewDABA(aggregate.Min[int](), rolling.Config{Count: 3})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 4, 1, 5, 6, 7)
	// Output:
	// [4 1 1 1 5]
}

func ExampleNewTwoHeaps() {
	w, err := rolling.NewTwoHeaps[int](rolling.Config{Count: 3})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 10, 20, 500, 30, 40)
	// Output:
	// [10 15 20 30 40]
}

func ExampleFlatFAT() {
	w, err := rolling.NewFlatFAT(aggregate.Sum[int](), rolling.Config{Count: 3})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 1, 2, 30, 4)
	if err := w.Update(1, 3); err != nil { // the 30 was a mistake
		log.Fatal(err)
	}
	fmt.Println(w.Query())
	// Output:
	// [1 3 33 36]
	// 9 <nil>
}

func ExampleBInt() {
	w, err := rolling.NewBInt(aggregate.Max[int](), rolling.Config{Count: 100})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 9, 7, 8, 3, 1)
	for _, newest := range []int{2, 4} {
		fmt.Println(w.Range(w.Len()-newest, w.Len()))
	}
	// Output:
	// [9 9 9 9 9]
	// 3 <nil>
	// 8 <nil>
}

func ExampleOrderTree() {
	w, err := rolling.NewOrderTree(aggregate.Mean[int](), rolling.Config{Count: 100})
	if err != nil {
		log.Fatal(err)
	}
	slide(w, 30, 10, 20, 900, 40)
	fmt.Println(w.Quantile(0.25))
	fmt.Println(w.Rank(35))
	fmt.Println(w.Lowest(0.8)) // the mean without the outlier
	// Output:
	// [30 20 20 240 200]
	// 20 <nil>
	// 3
	// 25 <nil>
}
