package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
)

func TestASellerMustBeNewInTheSameWindow(t *testing.T) {
	p, err := newSellers()
	require.NoError(t, err)
	s := simtest.Pipeline(t, p)
	registers, sells := tidemark.Left[person, auction], tidemark.Right[person, auction]
	s.Send(
		sells(auction{eventtime.Unix(2), 70, 1}), registers(person{eventtime.Unix(1), 1, "ada"}),
		registers(person{eventtime.Unix(9), 2, "bo"}), sells(auction{eventtime.Unix(12), 71, 2}),
	)
	s.Expect()
	s.Send(registers(person{eventtime.Unix(12), 3, "cy"}))
	s.Expect("tumbling:10s 1 [0s, 10s) on_time {ada 1 true true}")
	s.Flush()
	s.Expect()
}

// The same queries in SQL. Times are in nanoseconds.
var inSQL = map[int]string{
	5: `select t - t % 2000000000 - back * 2000000000 as s, s + 10000000000, auction, count(*) as n
		from 'bids.csv', range(5) as r(back) group by s, auction qualify n = max(n) over (partition by s)`,
	7: `select t - t % 10000000000 as s, s + 10000000000, auction, bidder, cents
		from 'bids.csv' qualify cents = max(cents) over (partition by s)`,
	8: `select distinct p.t - p.t % 10000000000 as s, s + 10000000000, p.id, p.name
		from 'people.csv' p join 'auctions.csv' a on a.seller = p.id and a.t // 10000000000 = p.t // 10000000000`,
	11: `with opens as (select *, coalesce(t - lag(t) over (partition by bidder order by t) >= 10000000000, true)::int as opening from 'bids.csv'),
		numbered as (select *, sum(opening) over (partition by bidder order by t) as visit from opens)
		select min(t), max(t) + 10000000000, bidder, count(*) from numbered group by bidder, visit`,
	12: `select arrival - arrival % 10000000000 as s, s + 10000000000, bidder, count(*) from 'bids.csv' group by s, bidder`,
}

func writeCSV[E any](t *testing.T, path, header string, events []E, line func(E) string) {
	text := bytes.NewBufferString(header + "\n")
	for _, e := range events {
		text.WriteString(line(e) + "\n")
	}
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
}

func TestDuckDBGivesTheSameRows(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not on the PATH")
	}
	s, dir := generate(1_000_000, 2), t.TempDir()
	writeCSV(t, filepath.Join(dir, "people.csv"), "t,id,name", s.people, func(p person) string { return fmt.Sprintf("%d,%d,%s", p.at, p.id, p.name) })
	writeCSV(t, filepath.Join(dir, "auctions.csv"), "t,id,seller", s.auctions, func(a auction) string { return fmt.Sprintf("%d,%d,%d", a.at, a.id, a.seller) })
	writeCSV(t, filepath.Join(dir, "bids.csv"), "t,arrival,auction,bidder,cents", s.bids, func(b bid) string {
		return fmt.Sprintf("%d,%d,%d,%d,%d", b.at, b.arrival, b.auction, b.bidder, b.cents)
	})
	for number, query := range queries {
		t.Run(fmt.Sprint("Q", number), func(t *testing.T) {
			var ours, complaints strings.Builder
			require.NoError(t, query(s, func(format string, cells ...any) { fmt.Fprintf(&ours, format, cells...) }))
			duckdb := exec.CommandContext(t.Context(), "duckdb", "-csv", "-noheader", "-c", inSQL[number])
			duckdb.Dir, duckdb.Stderr = dir, &complaints
			theirs, err := duckdb.Output()
			require.NoError(t, err, complaints.String())
			want := slices.Sorted(strings.FieldsSeq(string(theirs)))
			require.GreaterOrEqual(t, len(want), 10)
			require.Equal(t, want, slices.Sorted(strings.FieldsSeq(ours.String())))
		})
	}
}

// BenchmarkQueries reports the time for each event that a query reads. The rows are not formatted.
func BenchmarkQueries(b *testing.B) {
	s := generate(10_000_000, 1)
	for _, number := range slices.Sorted(maps.Keys(queries)) {
		b.Run(fmt.Sprint("Q", number), func(b *testing.B) {
			events := len(s.bids)
			if number == 8 {
				events = len(s.people) + len(s.auctions)
			}
			for b.Loop() {
				require.NoError(b, queries[number](s, func(string, ...any) {}))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
		})
	}
}
