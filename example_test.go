package tidemark_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type Sale struct {
	at    time.Time
	shop  string
	cents int64
}

func (s Sale) When() time.Time { return s.at }
func (s Sale) Shop() string    { return s.shop }
func (s Sale) Cents() int64    { return s.cents }

// sales are in order of arrival. The third is out of order, and the last is late.
var sales = []Sale{
	{time.Unix(10, 0), "north", 250},
	{time.Unix(62, 0), "north", 400},
	{time.Unix(58, 0), "north", 100},
	{time.Unix(90, 0), "north", 300},
	{time.Unix(20, 0), "north", 50},
}

var perMinute = tidemark.Config{
	Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
	Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
}

func Example() {
	p, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), tidemark.Config{
		Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
		Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
		Lateness:  time.Minute,
	})
	if err != nil {
		log.Fatal(err)
	}
	for r, err := range p.Results(context.Background(), tidemark.FromSeq(slices.Values(sales))) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Key, r.Start, r.Kind, r.Value)
	}
	// Output:
	// north 1970-01-01T00:00:00Z on_time 350
	// north 1970-01-01T00:00:00Z late 400
	// north 1970-01-01T00:01:00Z on_time 700
}

func ExampleOnDropped() {
	p, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), perMinute,
		tidemark.OnDropped(func(s Sale, outcome slicer.Outcome, _ error) { fmt.Println(outcome, s.cents) }))
	if err != nil {
		log.Fatal(err)
	}
	err = p.Run(context.Background(), tidemark.FromSeq(slices.Values(sales)), func(r slicer.Result[string, int64]) error {
		_, err := fmt.Println(r.Kind, r.Value)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// on_time 350
	// dropped 50
	// on_time 700
}

func ExamplePipeline_Start() {
	p, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Max[int64](), perMinute)
	if err != nil {
		log.Fatal(err)
	}
	in := make(chan Sale)
	go func() {
		defer close(in)
		for _, s := range sales {
			in <- s
		}
	}()
	results, wait := p.Start(context.Background(), tidemark.FromChan(in))
	for r := range results {
		fmt.Println(r.Value)
	}
	if err := wait(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 250
	// 400
}

func ExamplePipeline_Snapshot() {
	p, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), perMinute)
	if err != nil {
		log.Fatal(err)
	}
	for r, err := range p.Results(context.Background(), tidemark.FromSeq(slices.Values(sales))) {
		fmt.Println("before:", r.Value, err)
		break // as would a context that ends
	}
	var saved bytes.Buffer
	if err := p.Snapshot(&saved); err != nil {
		log.Fatal(err)
	}

	next, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), perMinute)
	if err != nil {
		log.Fatal(err)
	}
	if err := next.Restore(&saved); err != nil {
		log.Fatal(err)
	}
	for r, err := range next.Results(context.Background(), tidemark.FromSeq(slices.Values(sales[next.Taken():]))) {
		fmt.Println("after:", r.Value, err)
	}
	// Output:
	// before: 350 <nil>
	// after: 700 <nil>
}

func ExamplePipeline_Serve() {
	p, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), perMinute)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	svc, err := p.Serve(ctx, func(r slicer.Result[string, int64]) error {
		_, err := fmt.Println(r.Start, r.Kind, r.Value)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := svc.Push(ctx, sales...); err != nil { // from any goroutine
		log.Fatal(err)
	}
	open, err := svc.Peek(ctx, "north")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("so far:", open[0].Value)
	if err := svc.Finish(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 1970-01-01T00:00:00Z on_time 350
	// so far: 700
	// 1970-01-01T00:01:00Z on_time 700
}

func ExampleTop() {
	totals, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), perMinute)
	if err != nil {
		log.Fatal(err)
	}
	best, err := tidemark.Top(totals, 1, func(a, b slicer.Result[string, int64]) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(b.Key, a.Key))
	})
	if err != nil {
		log.Fatal(err)
	}
	all := append([]Sale{{time.Unix(5, 0), "south", 900}}, sales...)
	for r, err := range best.Results(context.Background(), tidemark.FromSeq(slices.Values(all))) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Start, r.Key, r.Value)
	}
	// Output:
	// 1970-01-01T00:00:00Z south 900
	// 1970-01-01T00:01:00Z north 700
}

func ExampleRollup() {
	cfg := perMinute
	cfg.Lateness = time.Minute
	shops, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), cfg)
	if err != nil {
		log.Fatal(err)
	}
	chain, err := tidemark.Rollup(shops, func(string) string { return "all shops" }, aggregate.Sum[int64](), windowtypes.Tumbling(time.Hour))
	if err != nil {
		log.Fatal(err)
	}
	for r, err := range chain.Results(context.Background(), tidemark.FromSeq(slices.Values(sales))) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Key, r.Value) // the first minute's 400 has replaced its 350
	}
	// Output:
	// all shops 1100
}

func ExampleJoin() {
	type Refund struct {
		at   time.Time
		shop string
	}
	sold := tidemark.NewSide(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), watermark.Config{Strategy: watermark.Bounded(2 * time.Minute)})
	refunded := tidemark.NewSide(
		func(r Refund) time.Time { return r.at }, func(r Refund) string { return r.shop }, func(r Refund) Refund { return r },
		aggregate.Count[Refund](), watermark.Config{Strategy: watermark.Ascending()})
	p, err := tidemark.Join(sold, refunded, tidemark.LeftJoin, tidemark.Config{Windows: perMinute.Windows})
	if err != nil {
		log.Fatal(err)
	}
	refunds := []Refund{{time.Unix(70, 0), "north"}, {time.Unix(75, 0), "south"}}
	in := tidemark.FromBoth(tidemark.FromSeq(slices.Values(sales)), tidemark.FromSeq(slices.Values(refunds)))
	for r, err := range p.Results(context.Background(), in) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %v %+v\n", r.Key, r.Start, r.Value)
	}
	// Output:
	// north 1970-01-01T00:00:00Z {Left:400 Right:0 HasLeft:true HasRight:false}
	// north 1970-01-01T00:01:00Z {Left:700 Right:1 HasLeft:true HasRight:true}
}
