package benchmarks

import (
	"fmt"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/rolling"
)

type (
	rollingWindow = rolling.Window[int64, int64]
	rollingMaker  = func(aggregate.Function[int64, int64], rolling.Config) (rollingWindow, error)
)

func newFlatFAT(fn aggregate.Function[int64, int64], cfg rolling.Config) (rollingWindow, error) {
	return rolling.NewFlatFAT(fn, cfg)
}

// playRounds evicts, inserts and queries once for each value, and sums the
// answers. A failed call would show in the sum.
func playRounds(w rollingWindow, values []int64) (sum int64) {
	for _, v := range values {
		w.Evict()
		_ = w.Insert(0, v)
		answer, _ := w.Query()
		sum += answer
	}
	return sum
}

func rollingGroup(o Options) Group {
	trials := []Trial{floor(o.inOrder().source)}
	for _, algorithm := range []struct {
		name   string
		start  rollingMaker
		target float64
	}{{"TwoStacks", rolling.NewTwoStacks[int64, int64], 8}, {"DABA", rolling.NewDABA[int64, int64], 12}, {"FlatFAT", newFlatFAT, 100}} {
		for i, name := range []string{"1Ki", "1Mi"} {
			trial := o.rollingTrial(o.size(1<<(10+10*i)), algorithm.start)
			trials = append(trials, trial.named(fmt.Sprintf("%s-%s", algorithm.name, name)).against(floorName, algorithm.target))
		}
	}
	return Group{"rolling", trials}
}

func (o Options) rollingTrial(size int, start rollingMaker) Trial {
	events := o.standard()
	events.events, events.valueRange = size+o.size(1<<22), 1<<32
	return Trial{Per: "round", Prepare: func() (Run, error) {
		values := events.generate().values
		want := expectRounds(values, size)
		return func(watch *Watch) (Sample, error) {
			w, err := start(aggregate.Max[int64](), rolling.Config{})
			for i := 0; i < size && err == nil; i++ {
				err = w.Insert(0, values[i])
			}
			if err != nil {
				return Sample{}, err
			}
			got := Tally{Results: want.Results}
			watch.measure(func() { got.Sum = playRounds(w, values[size:]) })
			return Sample{Units: got.Results, Tally: got}, got.check(want)
		}, nil
	}}
}

func expectRounds(values []int64, size int) (tally Tally) {
	points := make([]point, len(values))
	for i, v := range values {
		points[i].value = v
	}
	greatest := slidingMax(points)
	for hi := size + 1; hi <= len(values); hi++ {
		tally.add(greatest(hi-size, hi))
	}
	return tally
}
