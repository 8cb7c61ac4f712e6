package simulator

import (
	"cmp"
	"math"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/report"
)

const (
	mostKeysDrawn, fewestKeysDrawn = 256, 8
	mostDefinitionsDrawn           = 20
	mostColumnsDrawn               = 8
	// numbersDrawn bounds the size of the report.
	numbersDrawn = 60_000
)

// windowSample holds the windows that a report draws. When it is full it gives
// up keys, the most punctual first, and then thins each series.
type windowSample struct {
	rank    map[uint32]int // of the keys that are drawn, the latest first
	seen    map[series]int
	stride  map[bool]int // by whether late events touched the window
	windows []sampledWindow
	columns []string
}

type series struct {
	key     uint32
	index   int32
	touched bool
}

type sampledWindow struct {
	report.Window
	id      windowID
	touched bool
	ordinal int // in its series
}

func newWindowSample[V any](t *tape[V]) windowSample {
	disorder, newest := make([]float64, t.keys), eventtime.MinTime
	for i := range t.len {
		e := t.at(i)
		if newest = max(newest, e.time); !e.isHeartbeat() {
			disorder[e.key] += float64(newest.Sub(e.time))
		}
	}
	latest := podium[uint32]{size: mostKeysDrawn}
	for key, score := range disorder {
		latest.offer(uint32(key), score)
	}
	s := windowSample{rank: map[uint32]int{}, seen: map[series]int{}, stride: map[bool]int{false: 1, true: 1}}
	for rank, key := range latest.items {
		s.rank[key] = rank
	}
	return s
}

// offer returns the place for a window's values, or nil if it is not drawn.
func (s *windowSample) offer(id windowID, touched bool) *report.Window {
	for len(s.windows)*(3+3*len(s.columns)) > numbersDrawn {
		s.shrink()
	}
	if _, drawn := s.rank[id.key]; !drawn || id.index >= mostDefinitionsDrawn {
		return nil
	}
	of := series{id.key, id.index, touched}
	ordinal := s.seen[of]
	s.seen[of]++
	if ordinal%s.stride[touched] != 0 {
		return nil
	}
	s.windows = append(s.windows, sampledWindow{id: id, touched: touched, ordinal: ordinal})
	return &s.windows[len(s.windows)-1].Window
}

func (s *windowSample) shrink() {
	if keys := len(s.rank); keys > fewestKeysDrawn {
		for key, rank := range s.rank {
			if rank >= max(keys/2, fewestKeysDrawn) {
				delete(s.rank, key)
			}
		}
	} else {
		held := map[bool]int{}
		for _, w := range s.windows {
			held[w.touched]++
		}
		s.stride[held[true] > held[false]] *= 2
	}
	s.windows = slices.DeleteFunc(s.windows, func(w sampledWindow) bool {
		_, drawn := s.rank[w.id.key]
		return !drawn || w.ordinal%s.stride[w.touched] != 0
	})
}

// numbers returns the finite numbers among figures, by column.
func (s *windowSample) numbers(figures []Figure) []*float64 {
	numbers := make([]*float64, len(s.columns))
	for _, figure := range figures {
		if figure.Text != "" || math.IsNaN(figure.Number) || math.IsInf(figure.Number, 0) {
			continue
		}
		name := cmp.Or(figure.Name, "value")
		if column := slices.Index(s.columns, name); column >= 0 {
			numbers[column] = new(figure.Number)
		} else if len(s.columns) < mostColumnsDrawn {
			s.columns, numbers = append(s.columns, name), append(numbers, new(figure.Number))
		}
	}
	return numbers
}
