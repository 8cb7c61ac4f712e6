package checkpoint_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// The service dies once without a checkpoint. Its sink keeps the offset of its last row, and so gets no row twice.
func ExampleServe() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "state")
	check(err)
	defer os.RemoveAll(dir)

	var stored int64 // in a real sink, in the transaction that has the rows
	start := func(ctx context.Context) *tidemark.Service[event, int64, int64] {
		p, err := tidemark.New(event.time, event.key, event.value, aggregate.Sum[int64](), tidemark.Config{
			Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
			Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
		})
		check(err)
		svc, err := checkpoint.Serve(ctx, dir, p, func(r slicer.Result[int64, int64]) error {
			stored = checkpoint.Offset(p)
			fmt.Printf("row %d: %v has %d\n", stored, r.Start, r.Value)
			return nil
		}, checkpoint.After(stored))
		check(err)
		return svc
	}

	ctx, kill := context.WithCancel(context.Background())
	svc := start(ctx)
	check(svc.Push(ctx, event{Second: 10, Value: 1}, event{Second: 20, Value: 2}, event{Second: 70, Value: 4}))
	kill()
	_ = svc.Wait(context.Background())

	ctx = context.Background()
	svc = start(ctx)
	check(svc.Push(ctx, event{Second: 80, Value: 8}))
	check(svc.Finish(ctx))
	// Output:
	// row 1: 1970-01-01T00:00:00Z has 3
	// row 2: 1970-01-01T00:01:00Z has 12
}
