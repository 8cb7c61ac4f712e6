package drawing

import (
	"iter"
	"slices"

	"github.com/tidemark/tidemark/simulator/internal/judge"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/simulator/internal/tally"
)

const (
	mostKeysDrawn, fewestKeysDrawn = 256, 8
	mostDefinitionsDrawn           = 20
	mostColumnsDrawn               = 8
	// numbersDrawn bounds the size of the report.
	numbersDrawn = 60_000
)

// windowSample holds the windows that a report draws. When it is full, it first drops the keys with
// the least disorder, and then thins each remaining series.
type windowSample struct {
	rank    map[uint32]int // the keys that are drawn; 0 has the most disorder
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
	id      judge.WindowID
	touched bool
	ordinal int // the window's position in its series
}

// newWindowSample returns an empty sample, given each key's disorder.
func newWindowSample(disorder []float64) windowSample {
	latest := tally.Podium[uint32]{Size: mostKeysDrawn}
	for key, score := range disorder {
		latest.Offer(uint32(key), score)
	}
	s := windowSample{rank: map[uint32]int{}, seen: map[series]int{}, stride: map[bool]int{false: 1, true: 1}}
	for rank, key := range latest.Items {
		s.rank[key] = rank
	}
	return s
}

// offer implements Sketch.Window.
func (s *windowSample) offer(id judge.WindowID, touched bool) *report.Window {
	for len(s.windows)*(3+3*len(s.columns)) > numbersDrawn {
		s.shrink()
	}
	if _, drawn := s.rank[id.Key]; !drawn || id.Index >= mostDefinitionsDrawn {
		return nil
	}
	of := series{id.Key, id.Index, touched}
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
		_, drawn := s.rank[w.id.Key]
		return !drawn || w.ordinal%s.stride[w.touched] != 0
	})
}

// numbers returns a result's figures by column.
func (s *windowSample) numbers(figures iter.Seq2[string, float64]) []*float64 {
	numbers := make([]*float64, len(s.columns))
	for name, number := range figures {
		if column := slices.Index(s.columns, name); column >= 0 {
			numbers[column] = new(number)
		} else if len(s.columns) < mostColumnsDrawn {
			s.columns, numbers = append(s.columns, name), append(numbers, new(number))
		}
	}
	return numbers
}
