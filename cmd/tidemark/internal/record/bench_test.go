package record_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/partition"
)

const benchRows = 500_000

func benchInput(header string, row func(t time.Time, key, value int) string) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte(header)
	for i := range int64(benchRows) {
		text = append(text, row(time.UnixMilli(1_700_000_000_000+i/20).UTC(), random.IntN(100), random.IntN(1000))...)
	}
	return text
}

func epochCSV() []byte {
	return benchInput("t,k,v\n", func(t time.Time, k, v int) string { return fmt.Sprintf("%d,k%d,%d\n", t.UnixMilli(), k, v) })
}

func epochJSON() []byte {
	return benchInput("", func(t time.Time, k, v int) string {
		return fmt.Sprintf(`{"t":%d,"k":"k%d","v":%d}`+"\n", t.UnixMilli(), k, v)
	})
}

func reportPerRow(b *testing.B) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/benchRows, "ns/row")
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct {
		name  string
		input func() []byte
	}{
		{"csv", epochCSV},
		{"csv-rfc3339-float", func() []byte {
			return benchInput("t,k,v\n", func(t time.Time, k, v int) string {
				return fmt.Sprintf("%s,k%d,%.2f\n", t.Format(time.RFC3339Nano), k, float64(v)/7)
			})
		}},
		{"csv-quoted", func() []byte {
			return benchInput("t,k,v\n", func(t time.Time, k, v int) string { return fmt.Sprintf("%d,\"k%d\",%d\r\n", t.UnixMilli(), k, v) })
		}},
		{"csv-new-keys", func() []byte {
			return benchInput("t,k,v\n", func(t time.Time, k, v int) string {
				return fmt.Sprintf("%d,k%d-%d-%d,1\n", t.UnixMilli(), t.UnixMilli(), k, v)
			})
		}},
		{"jsonl", epochJSON},
	} {
		b.Run(c.name, func(b *testing.B) {
			input := c.input()
			b.ReportAllocs()
			for b.Loop() {
				r, events := open(b, bytes.NewReader(input), tkv()), 0
				for batch := range r.Batches() {
					events += batch.Len()
				}
				require.NoError(b, r.Err())
				require.Equal(b, benchRows, events)
			}
			reportPerRow(b)
		})
	}
}

func BenchmarkDecode(b *testing.B) {
	d, messages := newDecoder(b, tkv()), make([]partition.Message, 1000)
	for i, line := range bytes.SplitN(epochJSON(), []byte("\n"), len(messages)+1)[:len(messages)] {
		messages[i].Value = line
	}
	b.ReportAllocs()
	for b.Loop() {
		for rest := messages; len(rest) > 0; {
			events, err := d.Decode(0, rest)
			if err != nil {
				b.Fatal(err)
			}
			rest = rest[events.Len():]
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(messages)), "ns/message")
}

// BenchmarkStandardLibrary does less than BenchmarkRead: it only splits CSV, and only checks JSON.
func BenchmarkStandardLibrary(b *testing.B) {
	b.Run("csv", func(b *testing.B) {
		input := epochCSV()
		for b.Loop() {
			r := csv.NewReader(bytes.NewReader(input))
			r.ReuseRecord = true
			for _, err := r.Read(); err == nil; _, err = r.Read() {
				continue
			}
		}
		reportPerRow(b)
	})
	b.Run("jsonl", func(b *testing.B) {
		input := epochJSON()
		for b.Loop() {
			for line := range bytes.Lines(input) {
				if !json.Valid(line) {
					b.Fatal("invalid")
				}
			}
		}
		reportPerRow(b)
	})
}
