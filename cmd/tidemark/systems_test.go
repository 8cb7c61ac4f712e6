package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type printedSetup struct {
	Delay, Lateness, Watermark string
	keepsAll                   bool
	Windows                    []struct {
		Window, Code  string
		Dropped       int
		PartlyDropped int `json:"partly_dropped"`
	}
}

// trial is one window of one setup, on a system and a recording.
type trial struct {
	about, system, window string
	partitions            []string // files
	setup                 printedSetup
	// lenient is the system's default, which may spare an event: Flink's periodic watermark, or the record cache of Kafka Streams.
	lenient         bool
	dropped, missed int // as predicted

	gotDropped, gotMissed int
	table                 map[tableRow]int64
}

type tableRow struct {
	key        string
	start, end int64
}

// trials collects the Java that runs them.
type trials struct {
	dir  string
	all  []*trial
	java strings.Builder
}

func TestOtherSystemsDoAsPredicted(t *testing.T) {
	data, classpath := os.Getenv("TIDEMARK_RECORDINGS"), os.Getenv("TIDEMARK_SYSTEMS_CLASSPATH")
	if data == "" || classpath == "" {
		t.Skip(".ci/release other-systems runs this")
	}
	ts := &trials{dir: t.TempDir()}
	for _, r := range publicRecordings {
		ts.addRecording(t, r, filepath.Join(data, r.file))
	}
	ts.run(t, classpath)

	checked := map[string]int{}
	for _, trial := range ts.all {
		kind := trial.system + " " + map[bool]string{false: "fixed", true: "session"}[trial.isSession()]
		if trial.lenient {
			kind += " lenient"
		}
		if trial.maySpare() {
			assert.LessOrEqual(t, trial.gotDropped, trial.dropped, trial.about)
		} else {
			assert.Equal(t, trial.dropped, trial.gotDropped, trial.about)
		}
		// Flink does not tell of an event that only some windows missed.
		if trial.system != "flink" && !trial.isSession() {
			assert.Equal(t, trial.missed, trial.gotMissed, trial.about)
		}
		if trial.gotDropped > 0 {
			checked[kind+" drops"]++
		}
		if trial.shouldAgree() {
			ours := trial.ourTable(t)
			assert.True(t, len(ours) > 0 && maps.Equal(ours, trial.table), "%s: their %d rows are not our %d", trial.about, len(trial.table), len(ours))
			checked[kind+" tables"]++
		}
	}
	t.Log(len(ts.all), "trials:", checked)
	assert.Len(t, checked, 16, "each kind of trial has had drops, and has had its table compared")
}

func (ts *trials) addRecording(t *testing.T, r publicRecording, path string) {
	events := r.read(t, path)
	slices.SortStableFunc(events, func(a, b knownEvent) int { return cmp.Compare(a.arrival, b.arrival) })
	whole, byKey := ts.write(t, r.file, events)
	job := []string{"tune", path, "--time", r.time, "--skip-bad", "--output=json"}
	if r.key != "" {
		job = append(job, "--key", r.key, "--arrival", r.arrival)
	}
	for _, window := range r.windows[:3] {
		job = append(job, "--window", window)
	}
	tune := func(flags ...string) (all, target printedSetup) {
		var advice struct {
			For struct{ All, Target printedSetup }
		}
		require.NoError(t, json.Unmarshal([]byte(stdoutOf(t, tidemarkIn(t, "", slices.Concat(job, flags)...))), &advice))
		advice.For.All.keepsAll = true
		return advice.For.All, advice.For.Target
	}
	for _, system := range []string{"flink", "kafka-streams"} {
		all, target := tune("--for", system, "--target=80%")
		setups := []printedSetup{all, target}
		if system == "flink" { // only without lateness are its sessions ours
			waiting, _ := tune("--for", system, "--target=100%")
			setups = append(setups, waiting)
		}
		for _, setup := range setups {
			ts.add(system, whole, []string{whole}, setup, false)
			ts.add(system, whole, []string{whole}, setup, true)
		}
		if r.key != "" {
			all, target = tune("--for", system, "--target=80%", "--source", r.key)
			ts.add(system, whole, byKey, all, system == "flink")
			ts.add(system, whole, byKey, target, system == "flink")
		}
	}
}

// write gives the events to Java and to run, in one file and in one for each key.
func (ts *trials) write(t *testing.T, name string, events []knownEvent) (whole string, byKey []string) {
	whole, files := filepath.Join(ts.dir, name+".csv"), map[string][]byte{}
	var clock int64
	for i, e := range events {
		at, key := e.time.Time().UnixMilli(), "k"+strings.ReplaceAll(e.key, " ", "")
		if clock = max(clock, at); e.arrival != 0 {
			clock = e.arrival.Time().UnixMilli()
		}
		for _, file := range []string{whole, whole + "." + key} {
			if files[file] == nil {
				files[file] = []byte("number,time,arrival,key\n")
			}
			files[file] = fmt.Appendf(files[file], "%d,%d,%d,%s\n", i+1, at, clock, key)
		}
	}
	for file, lines := range files {
		require.NoError(t, os.WriteFile(file, lines, 0o666))
	}
	delete(files, whole)
	return whole, slices.Sorted(maps.Keys(files))
}

func (ts *trials) add(system, file string, partitions []string, setup printedSetup, lenient bool) {
	for _, w := range setup.Windows {
		name := len(ts.all)
		ts.all = append(ts.all, &trial{
			about:  fmt.Sprintf("%s, %d partitions, lenient %v: %s %s", filepath.Base(file), len(partitions), lenient, setup.Watermark, w.Code),
			system: system, window: w.Window, partitions: partitions, setup: setup, lenient: lenient,
			dropped: w.Dropped, missed: w.Dropped + w.PartlyDropped, table: map[tableRow]int64{},
		})
		if system == "flink" {
			fmt.Fprintf(&ts.java, "flink.trial(\"%d\", %q, %v, %v, %s, events -> events%s);\n", name, file, len(partitions) > 1, lenient, setup.Watermark, w.Code)
		} else {
			fmt.Fprintf(&ts.java, "OnKafkaStreams.trial(\"%d\", %q, %v, %v, (keySerde, eventSerde) -> %s, events -> events%s.reduce(Long::sum));\n",
				name, file, len(partitions) > 1, lenient, setup.Watermark, w.Code)
		}
	}
}

const trialsInJava = `import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.windowing.assigners.*;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.TimeWindows;

class Trials {
public static void main(String[] args) throws Exception {
System.setOut(new java.io.PrintStream(new java.io.BufferedOutputStream(System.out)));
OnFlink flink = new OnFlink();
%s
flink.finish();
System.out.flush();
System.exit(0);
}
}`

func (ts *trials) run(t *testing.T, classpath string) {
	require.NoError(t, os.CopyFS(ts.dir, os.DirFS("../../.ci/systems")))
	require.NoError(t, os.WriteFile(filepath.Join(ts.dir, "Trials.java"), fmt.Appendf(nil, trialsInJava, &ts.java), 0o666))
	java := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, slices.Concat([]string{"-cp", classpath + ":."}, args)...)
		cmd.Dir, cmd.Stderr = ts.dir, new(strings.Builder)
		return stdoutOf(t, cmd)
	}
	java("javac", "Trials.java")
	for line := range strings.Lines(java("java", "-Xmx2g", "Trials")) {
		words := strings.Fields(line)
		number := func(i int) int64 {
			n, err := strconv.ParseInt(words[i], 10, 64)
			require.NoError(t, err, line)
			return n
		}
		switch trial := ts.all[number(0)]; words[1] {
		case "dropped":
			trial.gotDropped++
		case "missed":
			trial.gotMissed++
		case "retract":
			delete(trial.table, tableRow{words[2], number(3), number(4)})
		default:
			trial.table[tableRow{words[2], number(3), number(4)}] = number(5)
		}
	}
}

func (tr *trial) isSession() bool { return strings.HasPrefix(tr.window, "session:") }

// The record cache matters only to sessions: an expired one that it still has can be joined.
func (tr *trial) maySpare() bool { return tr.lenient && (tr.system == "flink" || tr.isSession()) }

// shouldAgree follows docs/from-flink.md.
func (tr *trial) shouldAgree() bool {
	if tr.isSession() {
		return tr.setup.keepsAll && (tr.system != "flink" || tr.setup.Lateness == "0s")
	}
	return !tr.maySpare() || tr.setup.keepsAll
}

// ourTable ports the job as docs/from-flink.md says.
func (tr *trial) ourTable(t *testing.T) map[tableRow]int64 {
	window, further := tr.window, time.Duration(0) // than their sessions, ours reach
	if text, ok := strings.CutPrefix(window, "session:"); ok {
		gap, err := time.ParseDuration(text)
		require.NoError(t, err)
		if window, further = "session:"+(gap+time.Millisecond).String(), time.Millisecond; tr.system == "kafka-streams" {
			further += gap
		}
	}
	table := map[tableRow]int64{}
	for _, file := range tr.partitions {
		for line := range strings.Lines(stdoutOf(t, tidemarkIn(t, "", "run", file, "--time=time", "--time-format=unix_ms", "--key=key", "--agg=sum(number) as sum",
			"--window", window, "--delay", tr.setup.Delay, "--lateness", tr.setup.Lateness, "--final"))) {
			var row struct {
				Key        string
				Start, End time.Time
				Sum        int64
			}
			require.NoError(t, json.Unmarshal([]byte(line), &row))
			table[tableRow{row.Key, row.Start.UnixMilli(), row.End.Add(-further).UnixMilli()}] = row.Sum
		}
	}
	return table
}
