package tidemark_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/fixture"
	"github.com/tidemark/tidemark/slicer"
)

// The release that brought version 2 wrote the directories of testdata/v2 that have a notes.json.
// It did so from the jobs and events of the files upgrade_v2_*_test.go, so those must stay as they are.

// v2Event is stored in snapshots, so its fields must not change either.
type v2Event struct {
	Key    string
	At     eventtime.Time
	Value  int64
	Source string
	Role   string // empty for data
}

func (e v2Event) time() eventtime.Time { return e.At }
func (e v2Event) key() string          { return e.Key }
func (e v2Event) value() int64         { return e.Value }
func (e v2Event) source() string       { return e.Source }
func (e v2Event) isMarker() bool       { return e.Role == "marker" }
func (e v2Event) isHeartbeat() bool    { return e.Role == "heartbeat" }

type (
	v2Pipeline = tidemark.Pipeline[v2Event, string, int64]
	v2Options  = []tidemark.Option[v2Event]
)

var v2Roles = v2Options{tidemark.WithMarkers(v2Event.isMarker), tidemark.WithHeartbeats(v2Event.isHeartbeat)}

// v2Notes say what the release that wrote a fixture had delivered by then, and what it gave afterwards.
type v2Notes struct {
	Taken   int64
	Rows    int              `json:",omitempty"`
	Dropped int              `json:",omitempty"`
	Table   map[string]int64 `json:",omitempty"`
	// SHA256 is of the rows that followed or, where there is a table, of the final one.
	SHA256 string `json:",omitempty"`
}

// v2Fixture returns a fixture's directory and its notes.
func v2Fixture(t *testing.T, name string, create func(dir string) v2Notes) (dir string, notes v2Notes) {
	dir = fixture.Path(t, "v2/"+name, func(dir string) {
		require.NoError(t, os.Mkdir(dir, 0o755))
		text, err := json.MarshalIndent(create(dir), "", "\t")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "notes.json"), append(text, '\n'), 0o644))
	})
	text, err := os.ReadFile(filepath.Join(dir, "notes.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &notes))
	return dir, notes
}

func writeV2Snapshot(t *testing.T, dir string, snapshot func(io.Writer) error) {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	require.NoError(t, err)
	require.NoError(t, errors.Join(snapshot(w), w.Close()))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "snapshot.gz"), packed.Bytes(), 0o644))
}

func readV2Snapshot(t *testing.T, dir string, open func(io.Reader) error) {
	packed, err := os.ReadFile(filepath.Join(dir, "snapshot.gz"))
	require.NoError(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	require.NoError(t, open(r))
}

// v2Job is a job whose rows are compared exactly, and in order.
type v2Job struct {
	fn                   aggregate.Function[int64, int64]
	cfg                  tidemark.Config
	options              v2Options
	onDropped, onAdvance bool
	stage                func(*v2Pipeline) (*v2Pipeline, error) // may be nil
}

// v2Row is a result, or else a moment between two, with the watermark as its End.
type v2Row struct {
	Key        string
	Index      int
	Start, End eventtime.Time
	Seq, Value int64
	Kind       slicer.Kind
	Empty      bool
}

const (
	v2Advanced = "(OnAdvance)"
	v2Waited   = "(the clock has moved)"
)

// v2Run is a pipeline and all that it has delivered.
type v2Run struct {
	*v2Pipeline
	clock   *clock.Mock
	rows    []v2Row
	dropped []string
}

func (job v2Job) start(t *testing.T) *v2Run {
	run := &v2Run{clock: clock.NewMock()}
	job.cfg.Clock = run.clock
	if job.onAdvance {
		job.cfg.OnAdvance = run.advanced
	}
	if job.onDropped {
		job.options = append(v2Options{tidemark.OnDropped(run.drop)}, job.options...)
	}
	var err error
	run.v2Pipeline, err = tidemark.New(v2Event.time, v2Event.key, v2Event.value, job.fn, job.cfg, job.options...)
	if err == nil && job.stage != nil {
		run.v2Pipeline, err = job.stage(run.v2Pipeline)
	}
	require.NoError(t, err)
	return run
}

func (run *v2Run) emit(r slicer.Result[string, int64]) error {
	run.rows = append(run.rows, v2Row{r.Key, r.Index, r.Start, r.End, r.Seq, r.Value, r.Kind, r.Empty})
	return r.Err
}

// advanced leaves out the calls that follow no result, since those depend on the batches.
func (run *v2Run) advanced(w eventtime.Time) error {
	if n := len(run.rows); n > 0 && run.rows[n-1].Key != v2Advanced {
		run.rows = append(run.rows, v2Row{Key: v2Advanced, End: w})
	}
	return nil
}

func (run *v2Run) drop(e v2Event, outcome slicer.Outcome, err error) {
	run.dropped = append(run.dropped, fmt.Sprintf("%s %d %d %q %s %t", e.Key, e.At, e.Value, e.Role, outcome, errors.Is(err, slicer.ErrTimeRange)))
}

// notes are those of a run that has stopped part of the way through what an unbroken one did.
func (run *v2Run) notes(unbroken *v2Run) v2Notes {
	rows, dropped := len(run.rows), len(run.dropped)
	return v2Notes{Taken: run.Taken(), Rows: rows, Dropped: dropped, SHA256: v2Digest(unbroken.rows[rows:], unbroken.dropped[dropped:])}
}

// requireRestOf checks a run that went on from a fixture to the end of the input.
func (run *v2Run) requireRestOf(t *testing.T, unbroken *v2Run, notes v2Notes) {
	require.Greater(t, len(unbroken.rows), notes.Rows)
	want := unbroken.rows[notes.Rows:]
	for i := range min(len(want), len(run.rows)) { // a diff of so many rows would take minutes
		if want[i] != run.rows[i] {
			require.Equal(t, want[i], run.rows[i], "row %d after the restore", i)
		}
	}
	require.Equal(t, len(want), len(run.rows), "the number of rows")
	require.Equal(t, unbroken.dropped[notes.Dropped:], run.dropped)
	require.Equal(t, notes.SHA256, v2Digest(run.rows, run.dropped), "the rows are not those that the fixture's release gave")

	wantStats, stats := unbroken.Stats(), run.Stats()
	wantStats.Slices, stats.Slices = 0, 0 // they depend on how a release lays out its state
	require.Equal(t, wantStats, stats)
	require.Equal(t, unbroken.Taken(), run.Taken())
}

func v2Digest(rows []v2Row, dropped []string) string {
	hash, line := sha256.New(), []byte{}
	for _, r := range rows {
		line = append(append(line[:0], r.Key...), 0, byte(r.Kind), 0)
		if r.Empty {
			line[len(line)-1] = 1
		}
		for _, n := range [...]int64{int64(r.Index), int64(r.Start), int64(r.End), r.Seq, r.Value} {
			line = binary.AppendVarint(line, n)
		}
		hash.Write(line)
	}
	fmt.Fprint(hash, dropped)
	return fmt.Sprintf("%x", hash.Sum(nil))
}
