package checkpoint_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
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

// sale returns a sale at a time of day, such as "12:00:10".
func sale(clock, shop string, cents int64) Sale {
	return Sale{must(time.Parse(time.DateTime, "2024-05-01 "+clock)), shop, cents}
}

var perMinute = tidemark.Config{
	Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
	Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
}

func show(r slicer.Result[string, int64]) error {
	_, err := fmt.Println(r.Window, r.Key, r.Start.Time().Format("15:04"), r.Kind, r.Value)
	return err
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// This service ends without a checkpoint, as after a kill, and recovers from its log.
// Its sink stores the offset of the last result, so that it gets no result twice.
func ExampleServe() {
	dir := must(os.MkdirTemp("", "state"))
	defer os.RemoveAll(dir)

	var stored int64 // a real sink stores this in the same transaction as its rows
	start := func(ctx context.Context) *tidemark.Service[Sale, string, int64] {
		p := must(tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), perMinute))
		emit := func(r slicer.Result[string, int64]) error {
			stored = checkpoint.Offset(p)
			fmt.Printf("offset %d: ", stored)
			return show(r)
		}
		return must(checkpoint.Serve(ctx, dir, p, emit, checkpoint.After(stored)))
	}

	ctx, kill := context.WithCancel(context.Background())
	svc := start(ctx)
	check(svc.Push(ctx, sale("12:00:10", "north", 250), sale("12:01:10", "north", 400)))
	must(svc.Peek(ctx, "north")) // waits until the service has handled both sales
	kill()                       // ends the service without a checkpoint
	_ = svc.Wait(context.Background())

	fmt.Println("restart")
	ctx = context.Background()
	svc = start(ctx) // replays both sales from the log, but does not emit offset 1 again
	check(svc.Push(ctx, sale("12:01:20", "north", 100)))
	check(svc.Finish(ctx))
	// Output:
	// offset 1: tumbling:1m north 12:00 on_time 250
	// restart
	// offset 2: tumbling:1m north 12:01 on_time 500
}

// This job reads input that can be read again. It saves its position in that input
// with the state, and the second run continues from there.
func ExampleOpen() {
	ctx, path := context.Background(), must(os.MkdirTemp("", "state"))
	defer os.RemoveAll(path)

	input := []Sale{ // stands for a file or a topic
		sale("12:00:10", "north", 250),
		sale("12:00:40", "north", 100),
		sale("12:01:30", "north", 300),
	}
	readUpTo := func(end int) {
		p := must(tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), perMinute))
		dir, position, err := checkpoint.Open(path, p)
		check(err)
		defer dir.Close()

		next := 0
		if position != nil { // nil means that the directory has no checkpoint yet
			next = must(strconv.Atoi(string(position)))
		}
		fmt.Println("reading from", next)

		svc := must(p.Serve(ctx, show))
		check(svc.Push(ctx, input[next:end]...))
		check(svc.Stop(ctx))
		check(dir.Save([]byte(strconv.Itoa(end))))
	}
	readUpTo(1)
	readUpTo(3) // a restart
	// Output:
	// reading from 0
	// reading from 1
	// tumbling:1m north 12:00 on_time 350
}
