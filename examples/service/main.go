// Service takes page views over HTTP, keeps each page's figures by the minute in
// SQLite, and goes on from its checkpoint after a kill.
//
//	go run ./examples/service -dir state
//	curl 'localhost:8080/events?client=web-1&batch=1' -d '[{"at":"2024-05-01T12:00:05Z","page":"/home","ms":30}]'
//	curl 'localhost:8080/stats?page=/home'
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type view struct {
	At   time.Time `json:"at"`
	Page string    `json:"page"`
	MS   int64     `json:"ms"`
}

type figures struct {
	Views   int64 `json:"views"`
	Slowest int64 `json:"slowest"`
}

func newPipeline(commit func(eventtime.Time) error) (*tidemark.Pipeline[view, string, figures], error) {
	return tidemark.New(
		func(v view) time.Time { return v.At },
		func(v view) string { return v.Page },
		func(v view) int64 { return v.MS },
		aggregate.All(
			aggregate.Into(aggregate.Count[int64](), func(f *figures, n int64) { f.Views = n }),
			aggregate.Into(aggregate.Max[int64](), func(f *figures, ms int64) { f.Slowest = ms }),
		),
		tidemark.Config{
			Windows:      []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
			Watermark:    watermark.Config{Strategy: watermark.Bounded(5 * time.Second), Idle: time.Minute, MaxAheadOfClock: time.Minute},
			Lateness:     time.Hour,
			CorrectEvery: time.Second,
			OnAdvance:    commit,
		},
		tidemark.OnDropped(func(v view, outcome slicer.Outcome, err error) {
			log.Printf("%s: %q at %v (%v)", outcome, v.Page, v.At, err)
		}),
	)
}

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	dir := flag.String("dir", "state", "the directory for the checkpoint and the database")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := serve(ctx, *address, *dir)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// serve returns once ctx has ended, or the pipeline has failed.
func serve(ctx context.Context, address, dir string) error {
	table := new(table)
	p, err := newPipeline(table.commit)
	if err != nil {
		return err
	}
	// With Adopt in place of Open, a later version may have another delay or other windows.
	saved, position, err := checkpoint.Adopt(filepath.Join(dir, "checkpoint"), p)
	if err != nil {
		return err
	}
	defer saved.Close()
	s := &server{pipeline: p, saved: saved, batches: map[string]int64{}}
	if position != nil {
		if err := json.Unmarshal(position, &s.batches); err != nil {
			return err
		}
	}
	if err := table.open(filepath.Join(dir, "views.db")); err != nil {
		return err
	}
	defer table.db.Close()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()

	// The service must outlive ctx, to stop in good order.
	lasting := context.WithoutCancel(ctx)
	if s.service, err = p.Serve(lasting, table.add); err != nil {
		return err
	}
	web := &http.Server{Handler: s.routes(), ReadTimeout: 10 * time.Second}
	serving, failed := context.WithCancelCause(ctx)
	go func() { failed(web.Serve(listener)) }()
	fmt.Println("listening on", listener.Addr())

	if err := s.service.Wait(serving); ctx.Err() == nil {
		return errors.Join(err, web.Close())
	}
	return errors.Join(web.Shutdown(lasting), s.service.Stop(lasting), s.save(lasting))
}
