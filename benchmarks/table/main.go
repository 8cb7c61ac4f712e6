// Command table runs tidemark's benchmarks and prints them as a Markdown table.
// It fails if a result is wrong, but not if a target is missed.
//
//	go run -C benchmarks ./table [-only regexp] [-runs n]
//
// Where duckdb is on the PATH, the command is compared with it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"

	"github.com/tidemark/tidemark/benchmarks"
)

type settings struct {
	benchmarks.Options
	only *regexp.Regexp
	runs int
}

func main() {
	s := settings{only: regexp.MustCompile("")}
	flag.Func("only", "run the rows whose name matches this `regexp`, and their baselines", func(text string) (err error) {
		s.only, err = regexp.Compile(text)
		return err
	})
	flag.IntVar(&s.runs, "runs", 5, "take the median of this many runs")
	flag.IntVar(&s.Shrink, "shrink", 1, "divide the size of every workload by this, up to 1000")
	flag.Uint64Var(&s.Reseed, "reseed", 0, "add this to the seed")
	flag.Parse()
	if s.runs < 1 || s.Shrink < 1 || s.Shrink > 1000 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := s.print(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "table:", err)
		os.Exit(1)
	}
}

func (s settings) print(out io.Writer) (err error) {
	if s.Scratch, err = os.MkdirTemp("", "tidemark-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(s.Scratch)

	fmt.Fprintf(out, "Medians of %d runs; %s, %s/%s, %d cores.", s.runs, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	if s.Shrink > 1 || s.Reseed > 0 {
		fmt.Fprintf(out, " Sizes divided by %d, seed raised by %d.", s.Shrink, s.Reseed)
	}
	fmt.Fprint(out, "\n\n", heading)

	matched := false
	for _, group := range benchmarks.Groups(s.Options) {
		rows, failure := s.measure(group)
		err, matched = errors.Join(err, failure), matched || len(rows) > 0
		for _, r := range rows {
			fmt.Fprintln(out, r.markdown(rows))
		}
	}
	if !matched && err == nil {
		return fmt.Errorf("no row matches %q", s.only)
	}
	return err
}

// measure runs a group's trials by turns, so that a noisy spell hits them alike.
func (s settings) measure(group benchmarks.Group) ([]*row, error) {
	chosen := func(t benchmarks.Trial) bool { return s.only.MatchString(group.Name + "/" + t.Name) }
	var rows []*row
	for _, trial := range group.Trials {
		isBaseline := slices.ContainsFunc(group.Trials, func(t benchmarks.Trial) bool { return chosen(t) && t.Against == trial.Name })
		if !chosen(trial) && !isBaseline {
			continue
		}
		r := &row{Trial: trial, title: group.Name + "/" + trial.Name}
		var err error
		if r.run, err = trial.Prepare(); err != nil {
			return nil, fmt.Errorf("%s: %w", r.title, err)
		}
		rows = append(rows, r)
	}
	for range s.runs {
		for _, r := range rows {
			runtime.GC()
			var watch benchmarks.Watch
			sample, err := r.run(&watch)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.title, err)
			}
			// Memory is the worst of the runs.
			sample.Memory = max(sample.Memory, r.sample.Memory)
			r.sample, r.runs = sample, append(r.runs, watch)
		}
	}
	return rows, nil
}
