package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/checkpoint"
)

// server answers 204 to a batch once a checkpoint holds it. A client numbers its batches
// from 1, and sends each until it has that answer. So every view counts exactly once.
type server struct {
	pipeline *tidemark.Pipeline[view, string, figures]
	service  *tidemark.Service[view, string, figures]
	saved    *checkpoint.Dir[view, string, figures]

	lock    sync.Mutex       // keeps batches in step with what was pushed
	batches map[string]int64 // the last one of each client: the position in the input
}

func (s *server) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /events", s.events)
	routes.HandleFunc("GET /stats", s.stats)
	return http.MaxBytesHandler(routes, 8<<20)
}

func (s *server) events(w http.ResponseWriter, r *http.Request) {
	client := r.URL.Query().Get("client")
	batch, err := strconv.ParseInt(r.URL.Query().Get("batch"), 10, 64)
	if client == "" || err != nil || batch < 1 {
		http.Error(w, "give a client, and a batch number from 1", http.StatusBadRequest)
		return
	}
	var views []view
	if err := json.NewDecoder(r.Body).Decode(&views); err != nil {
		http.Error(w, "the body must be a JSON array of views: "+err.Error(), http.StatusBadRequest)
		return
	}
	if err = s.push(r.Context(), client, batch, views); err == nil {
		err = s.save(r.Context())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// push ignores a batch that has come before, and whose answer was lost.
func (s *server) push(ctx context.Context, client string, batch int64, views []view) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	if batch <= s.batches[client] {
		return nil
	}
	err := s.service.Push(ctx, views...)
	if err == nil {
		s.batches[client] = batch
	}
	return err
}

// save writes only the pages that have changed, so it is cheap enough for every batch.
func (s *server) save(ctx context.Context) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	position, err := json.Marshal(s.batches)
	if err == nil {
		_, err = s.saved.SaveLive(ctx, s.service, func(int64) []byte { return position })
	}
	return err
}

type minute struct {
	Start time.Time `json:"start"`
	figures
}

// stats gives the counts of outcomes, and a page's minutes that may still change.
func (s *server) stats(w http.ResponseWriter, r *http.Request) {
	open, err := s.service.Peek(r.Context(), r.URL.Query().Get("page"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	stats := s.pipeline.Stats()
	answer := struct {
		Views   int64    `json:"views"`
		Lost    int64    `json:"lost"`
		Minutes []minute `json:"minutes"`
	}{stats.Total(), stats.Dropped + stats.Rejected, []minute{}}
	for _, window := range open {
		answer.Minutes = append(answer.Minutes, minute{window.Start.Time(), window.Value})
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		log.Print(err)
	}
}
