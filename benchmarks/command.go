package benchmarks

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

	"github.com/parquet-go/parquet-go"
)

// commandJob aggregates the rows of a file by key. Its last aggregate is their sum.
type commandJob struct {
	name          string
	rows          source
	json, parquet bool
	size, slide   int64 // in seconds
	extremes      bool  // min and max, beside count and sum
	// expressions adds the columns verb and status, a filter on them, and a computed column to sum.
	expressions    bool
	target, memory float64

	write func(commandJob, string) (string, error) // nil for text

	dir   string
	input func() (string, error)
}

func commandGroups(o Options) (groups []Group) {
	if o.Scratch == "" {
		return nil
	}
	rows := func(n int, keys uint64) source {
		s := o.standard()
		steady := s.base
		s.events, s.key, s.base = o.size(n), among(keys), func(i int64) int64 { return 1_700_000_000_000 + steady(i) }
		return s
	}
	binary := sync.OnceValues(func() (string, error) { return buildCommand(o.Scratch) })
	for _, job := range []commandJob{
		{name: "command-tumbling", rows: rows(5_000_000, 100), size: 1, slide: 1, target: 1, memory: 50e6},
		{name: "command-sliding", rows: rows(5_000_000, 100), size: 60, slide: 1, target: 1.0 / 8},
		{name: "command-keys", rows: rows(4_000_000, 50_000), parquet: true, size: 60, slide: 60, extremes: true, target: 0.8},
		{name: "command-json", rows: rows(4_000_000, 50_000), json: true, size: 60, slide: 60, extremes: true, target: 1},
		{name: "command-where", rows: rows(5_000_000, 2000), size: 60, slide: 60, expressions: true, target: 0.8},
		{name: "command-where-parquet", rows: rows(5_000_000, 2000), size: 60, slide: 60, expressions: true, target: 1.5, write: commandJob.writeParquet},
	} {
		if job.write == nil {
			job.write = commandJob.writeText
		}
		job.dir, job.input = o.Scratch, sync.OnceValues(func() (string, error) { return job.write(job, o.Scratch) })
		ours := job.trial("tidemark", binary, job.tidemarkArguments)
		ours.MemoryTarget = job.memory
		trials := []Trial{ours}
		if duckdb, err := exec.LookPath("duckdb"); err == nil {
			theirs := job.trial("DuckDB", func() (string, error) { return duckdb, nil }, job.duckDBArguments)
			trials = []Trial{theirs, ours.against(theirs.Name, job.target)}
		}
		if same := job; job.parquet {
			same.input = sync.OnceValues(func() (string, error) { return job.writeParquet(o.Scratch) })
			trials = append(trials, same.trial("Parquet", binary, job.tidemarkArguments).against(ours.Name, 1))
		}
		groups = append(groups, Group{job.name, trials})
	}
	return groups
}

// buildCommand builds it in the main module, which has its dependencies.
func buildCommand(dir string) (string, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/tidemark/tidemark").Output()
	if err != nil {
		return "", fmt.Errorf("finding the main module: %w", err)
	}
	path := filepath.Join(dir, "tidemark.exe") // the suffix is harmless where it is not needed
	if out, err := exec.Command("go", "build", "-C", string(bytes.TrimSpace(root)), "-o", path, "./cmd/tidemark").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the command: %w: %s", err, out)
	}
	return path, nil
}

// request returns the verb and the status of a row, and whether the filter keeps it.
func request(row int64) (verb string, status int64, kept bool) {
	hash := uint64(row) * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>29) * 0xbf58476d1ce4e5b9 >> 32
	verb, status = []string{"GET", "GET", "GET", "POST", "PUT"}[hash%5], []int64{200, 200, 200, 200, 304, 404, 500}[hash%7]
	return verb, status, verb == "GET" && status < 500
}

// writeText streams the rows, to keep this process smaller than those it measures.
func (j commandJob) writeText(dir string) (string, error) {
	name, header, row := "events.csv", "t,k,v\n", "%d,k%d,%d\n"
	if j.json {
		name, header, row = "events.jsonl", "", `{"t":%d,"k":"k%d","path":"/api/v1/items","v":%d,"status":200}`+"\n"
	}
	if j.expressions {
		header, row = "verb,status,"+header, "%[4]s,%[5]d,%[1]d,k%[2]d,%[3]d\n"
	}
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	fmt.Fprint(out, header)
	for i := range int64(j.rows.events) {
		key, ms, value := j.rows.next(i)
		if verb, status, _ := request(i); j.expressions {
			fmt.Fprintf(out, row, ms, key, value, verb, status)
		} else {
			fmt.Fprintf(out, row, ms, key, value)
		}
	}
	return file.Name(), errors.Join(out.Flush(), file.Close())
}

// writeParquet writes the same rows as Arrow would: compressed by Snappy, with a dictionary for the keys.
func (j commandJob) writeParquet(dir string) (string, error) {
	type row struct {
		Time   int64  `parquet:"t,timestamp(millisecond)"`
		Key    string `parquet:"k,dict"`
		Value  int64  `parquet:"v"`
		Verb   string `parquet:"verb,dict"`
		Status int64  `parquet:"status,dict"`
	}
	file, err := os.Create(filepath.Join(dir, "events.parquet"))
	if err != nil {
		return "", err
	}
	out := parquet.NewGenericWriter[row](file, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<20))
	for i := int64(0); i < int64(j.rows.events) && err == nil; i++ {
		key, ms, value := j.rows.next(i)
		verb, status, _ := request(i)
		_, err = out.Write([]row{{ms, fmt.Sprint("k", key), value, verb, status}})
	}
	return file.Name(), errors.Join(err, out.Close(), file.Close())
}

func (j commandJob) aggregates() string {
	if j.extremes {
		return "count(*),min(v),max(v),sum(v)"
	}
	if j.expressions {
		return "count(*),sum(x)"
	}
	return "count(*),sum(v)"
}

func (j commandJob) tidemarkArguments(input string) []string {
	arguments := []string{
		"run", input, "--time", "t", "--key", "k", "--agg", j.aggregates(),
		"--window", fmt.Sprintf("sliding:%ds/%ds", j.size, j.slide), "--delay", "2s", "--output", "csv",
	}
	if j.expressions {
		arguments = append(arguments, "--where", `verb == "GET" && status < 500`, "--let", "x=v * 2")
	}
	return arguments
}

func (j commandJob) duckDBArguments(input string) []string {
	start, from := fmt.Sprint("t // ", 1000*j.slide), "'"+strings.ReplaceAll(input, "'", "''")+"'"
	if strings.HasSuffix(input, ".parquet") {
		start = strings.Replace(start, "t ", "epoch_ms(t) ", 1)
	}
	if j.expressions {
		from = "(SELECT *, v * 2 AS x FROM " + from + " WHERE verb = 'GET' AND status < 500)"
	}
	if j.size > j.slide {
		start, from = start+" - back", from+fmt.Sprintf(", range(%d) AS steps(back)", j.size/j.slide)
	}
	return []string{"-csv", "-c", fmt.Sprintf("SET threads = 2; SELECT k, (%s) * %d AS start, %s FROM %s GROUP BY ALL", start, 1000*j.slide, j.aggregates(), from)}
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
	watch.Elapsed += time.Since(start)
	watch.CPU += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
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
	type pane struct{ key, slide int64 }
	panes, windows := map[pane]int64{}, map[pane]int64{}
	for i := range int64(j.rows.events) {
		key, ms, value := j.rows.next(i)
		if _, _, kept := request(i); j.expressions && !kept {
			continue
		} else if j.expressions {
			value *= 2
		}
		panes[pane{int64(key), ms / 1000 / j.slide}] += value
	}
	for p, sum := range panes {
		for back := range j.size / j.slide {
			windows[pane{p.key, p.slide - back}] += sum
		}
	}
	for _, sum := range windows {
		tally.add(sum)
	}
	return tally
}
