package simtest_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// printer stands in for a test's *testing.T.
type printer struct{}

func (printer) Helper()                           {}
func (printer) Fatalf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

var example printer

type Sale struct {
	at    time.Time
	shop  string
	cents int64
}

func (s Sale) When() time.Time { return s.at }
func (s Sale) Shop() string    { return s.shop }
func (s Sale) Cents() int64    { return s.cents }

func ExamplePipeline() {
	p, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), tidemark.Config{
		Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
		Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second), Idle: 30 * time.Second},
	})
	if err != nil {
		log.Fatal(err)
	}
	s := simtest.Pipeline(example, p)
	s.Send(Sale{time.Unix(1, 0), "north", 250})
	s.Expect()
	s.Wait(2 * time.Minute)
	s.Expect("tumbling:1m north [0s, 1m) on_time 250")
	s.Send(Sale{time.Unix(2, 0), "north", 100})
	fmt.Println(len(s.Dropped()), "dropped")
	// Output: 1 dropped
}

func ExampleCheckFunction() {
	product := func(a, b int) int { return a * b }
	spec := aggregate.Spec[int, int, int]{
		Name:       "product",
		Properties: aggregate.Properties{Associative: true, Commutative: true, Invertible: true},
		New:        func() int { return 1 },
		Add:        product,
		Merge:      product,
		Remove:     func(acc, v int) int { return acc / max(v, 1) },
		Result:     func(acc int) int { return acc },
	}
	simtest.CheckFunction(example, spec, func(r *rand.Rand) int { return r.IntN(4) }, simtest.FunctionConfig{})
	// Output: product is not invertible (seed 0): [] gives 1, but [0] without [0] gives 0
}
