package stamp

import (
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// When the clocks go back, a stretch of local time occurs twice: the fold. A parser reads it as the first
// of the two. Folds moves a row to the second where the order of its key's rows shows that it lies there.

const (
	// foldMargin is how far round a fold the order of rows is followed.
	foldMargin = 3 * 3600
	// leastStepBack is more than the disorder of a file that is in order.
	leastStepBack = 1800
)

// NearFold is a local time near a fold. All three are in seconds on the wall clock.
type NearFold struct{ Wall, Start, Length int64 }

func (n NearFold) holds(wall int64) bool { return n.Start <= wall && wall < n.Start+n.Length }

// Folds follows the rows round one fold. The zero Folds has seen none.
type Folds struct {
	At   eventtime.Time      `tidemark:"1"` // of a row near it
	Keys map[string]keyOrder `tidemark:"2"`
	// These say what the user has been told of it.
	ToldFirst  bool `tidemark:"3"`
	ToldSecond bool `tidemark:"4"`
}

// keyOrder is how a key's rows have run.
type keyOrder struct {
	last     int64 `tidemark:"1"`
	furthest int64 `tidemark:"2"` // in the direction of the rows
	// Hourly data has so many rows at each instant. rows counts those at the last.
	hourly int `tidemark:"3"`
	rows   int `tidemark:"4"`
	// backward rows came from after the fold, turned ones have started it again, and shuffled ones show no order.
	backward bool `tidemark:"5"`
	turned   bool `tidemark:"6"`
	shuffled bool `tidemark:"7"`
}

// Pass takes the time of any row. One from another day ends what was known of the fold.
func (f *Folds) Pass(t eventtime.Time) {
	if f.Keys != nil && t.Sub(f.At).Abs() > 24*time.Hour {
		f.Keys = nil
	}
}

// Place returns the time of a row near a fold, given the first of its readings, and anything to tell the user.
func (f *Folds) Place(key string, first eventtime.Time, near NearFold) (t eventtime.Time, remark string) {
	if f.Pass(first); f.Keys == nil {
		if first.Sub(f.At).Abs() > 24*time.Hour {
			*f = Folds{}
		}
		f.At, f.Keys = first, map[string]keyOrder{}
	}
	k, known := f.Keys[key]
	if !known {
		key, k = strings.Clone(key), keyOrder{last: near.Wall, furthest: near.Wall, backward: near.Wall >= near.Start+near.Length}
		if near.Wall == near.Start {
			k.hourly = 1
		}
	}
	k.step(near)
	f.Keys[key] = k
	switch {
	case !near.holds(near.Wall):
	case k.backward != k.turned && !k.shuffled:
		if !f.ToldSecond {
			f.ToldSecond, remark = true, "by the order of the rows, this local time is the second of the two that the clocks showed"
		}
		return first.Add(time.Duration(near.Length) * time.Second), remark
	case !f.ToldFirst:
		f.ToldFirst, remark = true, "this local time occurs twice, because the clocks went back; it is read as the first of the two unless the order of a key's rows shows otherwise"
	}
	return first, remark
}

func (k *keyOrder) step(near NearFold) {
	back := k.furthest - near.Wall
	if k.backward {
		back = -back
	}
	if k.rows++; near.Wall != k.last {
		if k.hourly = 0; max(near.Wall-k.last, k.last-near.Wall) == near.Length {
			k.hourly = k.rows - 1
		}
		k.rows = 1
	}
	switch again := back >= min(leastStepBack, near.Length/2) || k.hourly > 0 && k.rows > k.hourly; {
	case again && !k.turned && near.holds(near.Wall) && near.holds(k.furthest):
		k.turned, k.furthest = true, near.Wall
	case back >= leastStepBack && (!k.turned || back >= near.Length):
		k.shuffled = true
	case back < 0:
		k.furthest = near.Wall
	}
	k.last = near.Wall
}
