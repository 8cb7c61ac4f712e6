package record_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/snapshot"
)

// ready returns what a reader has delivered by the time it waits for more input.
func ready(r *record.Reader) (got reading) {
	batches := r.Batches()
	for {
		synctest.Wait()
		select {
		case b, ok := <-batches:
			if !ok {
				got.err = r.Err()
				return got
			}
			got.add(b)
		default:
			return got
		}
	}
}

type flusher interface {
	io.Writer
	Flush() error
}

func TestALiveRowComesAsSoonAsItsLine(t *testing.T) {
	plain := func(w io.Writer) flusher { return bufio.NewWriter(w) }
	for name, c := range map[string]struct {
		parts [2]string
		wrap  func(io.Writer) flusher
	}{
		"CSV":          {[2]string{header + row1, row2}, plain},
		"half a line":  {[2]string{header + row1 + row2[:9], row2[9:]}, plain},
		"CR":           {[2]string{replace(header+row1, "\n", "\r"), replace(row2, "\n", "\r")}, plain},
		"JSON":         {[2]string{object1 + "\n", object2 + "\n"}, plain},
		"JSON array":   {[2]string{"[" + object1, "," + object2 + "]"}, plain},
		"gzip members": {[2]string{compressed(t, "gzip", header+row1), compressed(t, "gzip", row2)}, plain},
		"zstd frames":  {[2]string{compressed(t, "zstd", header+row1), compressed(t, "zstd", row2)}, plain},
		"gzip":         {[2]string{header + row1, row2}, func(w io.Writer) flusher { return gzip.NewWriter(w) }},
		"zstd": {[2]string{header + row1, row2}, func(w io.Writer) flusher {
			z, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
			return z
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pipe, feed := io.Pipe()
				defer feed.Close()
				r, w := open(t, pipe, tkv()), c.wrap(feed)
				require.True(t, r.Live())
				require.Empty(t, ready(r))
				for i, part := range c.parts {
					_, err := io.WriteString(w, part)
					require.NoError(t, err)
					require.NoError(t, w.Flush())
					assert.Equal(t, cleanRows[i:i+1], ready(r).rows)
				}
			})
		})
	}
}

func live(t *testing.T, o record.Options, test func(send func(string) reading)) {
	synctest.Test(t, func(t *testing.T) {
		pipe, feed := io.Pipe()
		defer feed.Close()
		r := open(t, pipe, o)
		r.Batches()
		test(func(text string) reading {
			_, err := io.WriteString(feed, text)
			require.NoError(t, err)
			return ready(r)
		})
	})
}

func TestALiveInputWaitsOnlyWhileADateIsAmbiguous(t *testing.T) {
	live(t, tkv(), func(send func(string) reading) {
		got := send(header + "05/05/2024,a,1\n06/05/2024,a,2\n")
		assert.Equal(t, []string{"2024-05-05T00:00:00Z a 1"}, got.rows)
		require.Len(t, got.warnings, 1)
		assert.Regexp(t, "^in:3: .*waiting.*--date-order", got.warnings[0])
		assert.Empty(t, send("07/05/2024,a,3\n"))
		assert.Equal(t, []string{"2024-05-06T00:00:00Z a 2", "2024-05-07T00:00:00Z a 3", "2024-05-13T00:00:00Z a 4"}, send("13/05/2024,a,4\n").rows)
	})
}

func TestAMisspelledColumnShowsAtOnceOnALiveInput(t *testing.T) {
	o := with(func(o *record.Options) { o.Keys = []string{"key"} })
	live(t, o, func(send func(string) reading) {
		assert.ErrorIs(t, send(header+row1).err, record.ErrNoColumn)
	})
	live(t, o, func(send func(string) reading) {
		assert.Equal(t, []string{`in:1: in this record there is no column "key"; the columns are "k", "t", "v"`}, send(object1+"\n").warnings)
	})
}

func TestAFileIsSearchedToItsEndButAPipeOnlyToTheLimit(t *testing.T) {
	text := header + strings.Repeat("01/02/2024,a,1\n", 40_000) + "02/13/2024,a,1\n"
	o := with(func(o *record.Options) { o.MaxLine = 1000 })
	for _, stored := range []string{text, compressed(t, "gzip", text)} {
		got := readFile(t, stored, o)
		require.NoError(t, got.err)
		require.Len(t, got.rows, 40_001)
		assert.Equal(t, "2024-01-02T00:00:00Z a 1", got.rows[0])
		assert.Equal(t, int64(40_002), got.lines[40_000])
	}
	assert.ErrorIs(t, readPipe(t, text, o).err, record.ErrAmbiguous)
	assert.Len(t, drain(open(t, io.MultiReader(strings.NewReader(text)), tkv())).rows, 40_001)
}

func TestCloseEndsAReaderThatNobodyDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		r := open(t, strings.NewReader(header+strings.Repeat(row1, 50_000)), tkv())
		<-r.Batches()
		synctest.Wait()
		require.NoError(t, r.Close())
	})
}

// resumable has rows that mean something else to a reader that has not seen those before.
func resumable(format string, rows int) string {
	var text strings.Builder
	if format == "csv" {
		text.WriteString("title\r\nk;t;v\r\na;13.02.2024;1,5\r\nt;k;v\r\n")
	} else {
		text.WriteString(`[{"t":"13.02.2024","K":"a","v":"1,5"}`)
	}
	for i := range rows {
		if format == "csv" {
			fmt.Fprintf(&text, "01.02.2024;\"k\r\n%d\";1.%03d\r\n", i, i%1000)
		} else {
			fmt.Fprintf(&text, ",\r\n"+`{"t":"01.02.2024","K":"k%d","v":"1.%03d"}`, i, i%1000)
		}
	}
	if format == "json" {
		text.WriteString("]")
	}
	return text.String()
}

func TestResumingAtAnyBatchGivesTheRestOfAnUnbrokenRun(t *testing.T) {
	csv, json := resumable("csv", 13_000), strings.Replace(resumable("json", 9000), `"v":"1.`, `"v":"0,`, 600)
	for _, text := range []string{csv, json, compressed(t, "gzip", csv), compressed(t, "zstd", json)} {
		var whole reading
		positions := map[int][]byte{}
		r := open(t, strings.NewReader(text), tkv())
		for b := range r.Batches() {
			whole.add(b)
			positions[len(whole.rows)] = b.Position()
		}
		require.NoError(t, r.Err())
		require.Greater(t, len(positions), 2)
		done, total := r.Progress()
		assert.Equal(t, [2]int64{int64(len(text)), int64(len(text))}, [2]int64{done, total})
		for done, position := range positions {
			r := open(t, strings.NewReader(text), tkv())
			require.NoError(t, r.Resume(position, false))
			rest := drain(r)
			require.NoError(t, rest.err)
			require.True(t, slices.Equal(whole.rows[done:], rest.rows), "rows after %d", done)
			require.True(t, slices.Equal(whole.lines[done:], rest.lines), "lines after %d", done)
		}
	}
}

func TestPositionsOfVersion1StillOpen(t *testing.T) {
	// They were taken after 4096 rows.
	for _, format := range []string{"csv", "json"} {
		position, err := os.ReadFile(filepath.Join("testdata", "position-v1-"+format+".bin"))
		require.NoError(t, err)
		r := open(t, strings.NewReader(resumable(format, 4096)), tkv())
		require.NoError(t, r.Resume(position, false))
		got := drain(r)
		require.NoError(t, got.err)
		require.Len(t, got.rows, 1)
		assert.Regexp(t, `^2024-02-01T00:00:00Z k\s*4095 1095$`, got.rows[0])
	}
}

func TestResumeRefusesWhatDoesNotFit(t *testing.T) {
	position := (<-open(t, strings.NewReader(cleanCSV), tkv()).Batches()).Position()
	assert.ErrorIs(t, open(t, strings.NewReader(cleanCSV), tkv()).Resume(position[:30], false), snapshot.ErrTruncated)
	assert.ErrorIs(t, open(t, strings.NewReader(cleanCSV), record.Options{Time: "t"}).Resume(position, false), snapshot.ErrCorrupt)
	assert.ErrorContains(t, open(t, endless(0), tkv()).Resume(position, false), "stream")
	for text, want := range map[string]string{header: "shorter", "": "shorter", cleanJSON: "does not fit"} {
		r := open(t, strings.NewReader(text), tkv())
		require.NoError(t, r.Resume(position, false))
		assert.ErrorContains(t, drain(r).err, want)
	}
}

func TestTheFingerprintSeesAnyChangeAndDisturbsNothing(t *testing.T) {
	seen := map[string]bool{}
	for _, text := range []string{cleanCSV, cleanCSV, cleanCSV + "\n", replace(cleanCSV, "-7", "-8")} {
		path := filepath.Join(t.TempDir(), "in.csv")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		r, err := record.Open([]string{path}, tkv())
		require.NoError(t, err)
		hash, err := r.Fingerprint()
		require.NoError(t, err)
		seen[hash] = true
		assert.Len(t, drain(r).rows, 2)
		require.NoError(t, r.Close())
	}
	assert.Len(t, seen, 3)
	_, err := open(t, endless(0), tkv()).Fingerprint()
	assert.ErrorContains(t, err, "stream")
}

func TestRowsAllocateNothing(t *testing.T) {
	const rows = 50_000
	o := record.Options{Time: "t", Keys: []string{"k", "v"}, Columns: []cell.Column{{Name: "v", Type: cell.Number}, {Name: "k"}}, KeepRaw: true}
	for _, text := range []string{
		header + strings.Repeat(row1, rows),
		"t;k;v\n" + strings.Repeat(`"Mon, 13 May 2024 3:04 PM +0100";"a""b";1.234,5`+"\n", rows),
		"t,k,v\n" + strings.Repeat("1714564800.25,Zürich,73.96732207999999998\n", rows),
		strings.Repeat(object1+"\n", rows),
		strings.Repeat(`{"T":1714564800,"k":"Zu\u0308rich","v":null}`, rows),
	} {
		allocations := testing.AllocsPerRun(1, func() {
			r := open(t, strings.NewReader(text), o)
			for b := range r.Batches() {
				require.Nil(t, b.At(0).Err)
			}
		})
		assert.Less(t, allocations, rows/25.0, "%.70s", text)
	}
}

// newKeys is endless CSV in which no key comes twice.
type newKeys struct{ n int64 }

func (k *newKeys) Read(p []byte) (int, error) {
	text := p[:0]
	for ; len(text)+50 < len(p); k.n++ {
		text = append(strconv.AppendInt(append(text, "1714564800,session-"...), k.n, 10), ",1\n"...)
	}
	return len(text), nil
}

func TestEverNewKeysDoNotGrowTheHeap(t *testing.T) {
	batches := open(t, io.MultiReader(strings.NewReader(header), &newKeys{}), tkv()).Batches()
	heapAfter := func(rows int) int {
		for rows > 0 {
			rows -= (<-batches).Len()
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heapAfter(300_000)
	assert.Less(t, heapAfter(700_000)-before, 3<<20)
}
