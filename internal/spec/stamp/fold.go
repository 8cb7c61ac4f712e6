package stamp

import (
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// When daylight saving time ends, the clocks go back, and a stretch of local time occurs twice.
// That stretch is called the fold. A Parser always reads such a time as its first occurrence. Folds
// moves a row to the second occurrence if the order of its key's rows shows that it belongs there.

const (
	// foldMargin is how many seconds before and after a fold the order of rows is tracked.
	foldMargin = 3 * 3600
	// leastStepBack is the smallest step back, in seconds, that is not put down to ordinary
	// disorder.
	leastStepBack = 1800
)

// NearFold is a local time near a fold, with the fold's start and length. All three are wall-clock
// seconds.
type NearFold struct{ Wall, Start, Length int64 }

func (n NearFold) holds(wall int64) bool { return n.Start <= wall && wall < n.Start+n.Length }

// Folds tracks the order of the rows around one fold. The zero value is ready to use.
type Folds struct {
	At   eventtime.Time      `tidemark:"1"` // the time of a row near the fold
	Keys map[string]keyOrder `tidemark:"2"`
	// These record which remarks the user has been given about this fold.
	ToldFirst  bool `tidemark:"3"`
	ToldSecond bool `tidemark:"4"`
}

// keyOrder tracks the order of one key's rows.
type keyOrder struct {
	last     int64 `tidemark:"1"`
	furthest int64 `tidemark:"2"` // in the direction of the rows
	// hourly is the number of rows at each instant, if the data is hourly. rows counts those at the
	// latest instant.
	hourly int `tidemark:"3"`
	rows   int `tidemark:"4"`
	// backward is true if the rows run newest first, turned if they have entered the fold a second
	// time, and shuffled if they are in no order.
	backward bool `tidemark:"5"`
	turned   bool `tidemark:"6"`
	shuffled bool `tidemark:"7"`
}

// Pass takes the time of any row. A time more than a day from the fold clears the state.
func (f *Folds) Pass(t eventtime.Time) {
	if f.Keys != nil && t.Sub(f.At).Abs() > 24*time.Hour {
		f.Keys = nil
	}
}

// Place returns the time of a row near a fold, given its first occurrence. remark is a message for
// the user, or empty.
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
