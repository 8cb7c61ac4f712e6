package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// commandJob counts and sums the rows of a CSV file, by key, in windows that
// start every second.
type commandJob struct {
	dir     string
	rows    source
	input   func() (string, error)
	seconds int64 // a window's size
}

func commandGroups(o Options) (groups []Group) {
	if o.Scratch == "" {
		return nil
	}
	rows := o.standard()
	steady := rows.base
	rows.events, rows.key = o.size(5_000_000), among(100)
	rows.base = func(i int64) int64 { return 1_700_000_000_000 + steady(i) }
	input := sync.OnceValues(func() (string, error) { return writeCSV(filepath.Join(o.Scratch, "events.csv"), rows) })
	binary := sync.OnceValues(func() (string, error) { return buildCommand(o.Scratch) })

	for _, c := range []struct {
		name           string
		seconds        int64
		target, memory float64
	}{{"command-tumbling", 1, 1, 50e6}, {"command-sliding", 60, 1.0 / 8, 0}} {
		job := commandJob{o.Scratch, rows, input, c.seconds}
		ours := job.trial("tidemark", binary, job.tidemarkArguments)
		ours.MemoryTarget = c.memory
		trials := []Trial{ours}
		if duckdb, err := exec.LookPath("duckdb"); err == nil {
			theirs := job.trial("DuckDB", func() (string, error) { return duckdb, nil }, job.duckDBArguments)
			trials = []Trial{theirs, ours.against(theirs.Name, c.target)}
		}
		groups = append(groups, Group{c.name, trials})
	}
	return groups
}

func buildCommand(dir string) (string, error) {
	path := filepath.Join(dir, "tidemark.exe") // the suffix is harmless where it is not needed
	if out, err := exec.Command("go", "build", "-o", path, "github.com/tidemark/tidemark/cmd/tidemark").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the command: %w: %s", err, out)
	}
	return path, nil
}

// writeCSV streams the rows, to keep this process smaller than those it measures.
func writeCSV(path string, rows source) (string, error) {
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "t,k,v")
	for i := range int64(rows.events) {
		key, ms, value := rows.next(i)
		fmt.Fprintf(out, "%d,k%d,%d\n", ms, key, value)
	}
	return path, errors.Join(out.Flush(), file.Close())
}

func (j commandJob) tidemarkArguments(input string) []string {
	return []string{
		"run", input, "--time", "t", "--key", "k", "--value", "v", "--agg", "count,sum",
		"--window", fmt.Sprintf("sliding:%ds/1s", j.seconds), "--delay", "2s", "--output", "csv",
	}
}

func (j commandJob) duckDBArguments(input string) []string {
	start, from := "t // 1000", "read_csv('"+strings.ReplaceAll(input, "'", "''")+"')"
	if j.seconds > 1 {
		start, from = start+" - back", from+fmt.Sprintf(", range(%d) AS steps(back)", j.seconds)
	}
	return []string{"-csv", "-c", "SET threads = 2; SELECT k, (" + start + ") * 1000 AS start, count(*), sum(v) FROM " + from + " GROUP BY ALL"}
}

func (j commandJob) trial(name string, binary func() (string, error), arguments func(input string) []string) Trial {
	return Trial{Name: name, Per: "run", MemoryPer: "run, at its peak", Prepare: func() (Run, error) {
		path, buildErr := binary()
		input, inputErr := j.input()
		want := j.expect()
		return func(watch *Watch) (Sample, error) {
			sample, err := j.run(watch, exec.Command(path, arguments(input)...))
			if err != nil {
				return sample, err
			}
			return sample, sample.Tally.check(want)
		}, errors.Join(buildErr, inputErr)
	}}
}

func (j commandJob) run(watch *Watch, cmd *exec.Cmd) (Sample, error) {
	out, err := os.Create(filepath.Join(j.dir, "results.csv"))
	if err != nil {
		return Sample{}, err
	}
	defer out.Close()
	var complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = out, &complaints
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return Sample{}, fmt.Errorf("%w: %s", err, &complaints)
	}
	if watch.CPU {
		watch.Elapsed += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	} else {
		watch.Elapsed += time.Since(start)
	}
	tally, err := tallyLastColumn(out.Name())
	return Sample{Units: 1, Tally: tally, Memory: peakMemory(cmd.ProcessState)}, err
}

func tallyLastColumn(path string) (tally Tally, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return tally, err
	}
	_, rows, _ := bytes.Cut(data, []byte("\n"))
	for row := range bytes.Lines(rows) {
		value, err := strconv.ParseInt(string(bytes.TrimSpace(row[bytes.LastIndexByte(row, ',')+1:])), 10, 64)
		if err != nil {
			return tally, fmt.Errorf("result %q: %w", row, err)
		}
		tally.add(value)
	}
	return tally, nil
}

func (j commandJob) expect() (tally Tally) {
	type cell struct{ key, second int64 }
	seconds, windows := map[cell]int64{}, map[cell]int64{}
	for i := range int64(j.rows.events) {
		key, ms, value := j.rows.next(i)
		seconds[cell{int64(key), ms / 1000}] += value
	}
	for c, sum := range seconds {
		for back := range j.seconds {
			windows[cell{c.key, c.second - back}] += sum
		}
	}
	for _, sum := range windows {
		tally.add(sum)
	}
	return tally
}
