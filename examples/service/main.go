// Service takes page views over HTTP, and keeps each page's figures by the minute in SQLite. A client sends its views
// until it gets the answer 204. Each then counts exactly once, however often the service is killed.
//
//	go run -C examples/service . -dir state
//	curl localhost:8080/views -d '[{"id":"a1","at":"2024-05-01T12:00:05Z","page":"/home","ms":30}]'
//	curl 'localhost:8080/minutes?page=/home'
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
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type view struct {
	ID, Page string
	At       time.Time
	MS       int64
}

// load is the part of a view that the service logs, beside its page and time.
type load struct {
	id string
	ms int64
}

type figures struct{ Views, Slowest int64 }

func newPipeline(sink *table) (*tidemark.Pipeline[view, string, figures], error) {
	return tidemark.New(
		func(v view) time.Time { return v.At },
		func(v view) string { return v.Page },
		func(v view) load { return load{v.ID, v.MS} },
		slicer.Dedupe(func(l load) string { return l.id }, aggregate.Over(func(l load) int64 { return l.ms }, aggregate.All(
			aggregate.Into(aggregate.Count[int64](), func(f *figures, n int64) { f.Views = n }),
			aggregate.Into(aggregate.Max[int64](), func(f *figures, ms int64) { f.Slowest = ms }),
		))),
		tidemark.Config{
			Windows:      []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
			Watermark:    watermark.Config{Strategy: watermark.Bounded(5 * time.Second), Idle: time.Minute, MaxAheadOfClock: time.Minute},
			Lateness:     time.Hour,
			CorrectEvery: time.Second,
			OnAdvance:    sink.commit,
		},
	)
}

func routes(service *tidemark.Service[view, string, figures]) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /views", func(w http.ResponseWriter, r *http.Request) {
		var views []view
		if err := json.NewDecoder(r.Body).Decode(&views); err != nil {
			http.Error(w, "the body must be a JSON array of views: "+err.Error(), http.StatusBadRequest)
		} else if err := service.Push(r.Context(), views...); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	})
	routes.HandleFunc("GET /minutes", func(w http.ResponseWriter, r *http.Request) {
		open, err := service.Peek(r.Context(), r.URL.Query().Get("page"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
		for _, minute := range open {
			fmt.Fprintf(w, "%v %+v\n", minute.Start, minute.Value)
		}
	})
	return http.MaxBytesHandler(routes, 8<<20)
}

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	dir := flag.String("dir", "state", "the directory for the service's state and the database")
	flag.Parse()
	if err := serve(*address, *dir); err != nil {
		log.Fatal(err)
	}
}

// serve returns after a signal, or once the service has failed.
func serve(address, dir string) error {
	sink, err := openTable(dir)
	if err != nil {
		return err
	}
	defer sink.db.Close()
	p, err := newPipeline(sink)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	ctx := context.Background()
	service, err := checkpoint.Serve(ctx, filepath.Join(dir, "tidemark"), p, sink.add, checkpoint.Adopting())
	if err != nil {
		return err
	}
	running, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	web := &http.Server{Handler: routes(service), ReadTimeout: 10 * time.Second}
	go func() { log.Print(web.Serve(listener)); stop() }()
	fmt.Println("listening on", listener.Addr())
	_ = service.Wait(running) // Stop returns the service's error too
	return errors.Join(web.Shutdown(ctx), service.Stop(ctx))
}
