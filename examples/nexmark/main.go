// Nexmark runs the window queries of the NEXmark benchmark on a generated auction site, and prints their
// rows as CSV, with times in Unix nanoseconds. Queries 5, 7 and 8 are by Tucker, Tufte, Papadimos and Maier, and 11
// and 12 by Apache Beam. The windows have the lengths of the suite for Flink.
//
//	go run ./examples/nexmark -query 5 -events 1000000
package main

import (
	"bufio"
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/slicer"
)

// printer takes a row, as fmt.Printf does.
type printer func(format string, cells ...any)

var queries = map[int]func(site, printer) error{
	5:  onBids(hotItems, printCount),
	7:  onBids(highestBids, printBids),
	8:  printSellers,
	11: onBids(userSessions, printCount),
	12: onBids(bidsByClock, printCount),
}

func main() {
	number, events := flag.Int("query", 5, "5, 7, 8, 11 or 12"), flag.Int("events", 500_000, "how many to generate")
	flag.Parse()
	query, ok := queries[*number]
	if !ok {
		log.Fatalf("there is no query %d: choose 5, 7, 8, 11 or 12", *number)
	}
	out := bufio.NewWriter(os.Stdout)
	err := query(generate(*events, 1), func(format string, cells ...any) { fmt.Fprintf(out, format, cells...) })
	if err = cmp.Or(err, out.Flush()); err != nil {
		log.Fatal(err)
	}
}

func onBids[K comparable, R any](query func() (*tidemark.Pipeline[bid, K, R], error), show func(printer, slicer.Result[K, R])) func(site, printer) error {
	return func(s site, printf printer) error {
		p, err := query()
		if err != nil {
			return err
		}
		return p.Run(context.Background(), from(s.bids), func(r slicer.Result[K, R]) error {
			show(printf, r)
			return r.Err
		})
	}
}

func printCount(printf printer, r slicer.Result[int64, int64]) {
	printf("%d,%d,%d,%d\n", r.Start, r.End, r.Key, r.Value)
}

func printBids(printf printer, r slicer.Result[int64, []bid]) {
	for _, b := range r.Value {
		printf("%d,%d,%d,%d,%d\n", r.Start, r.End, b.auction, b.bidder, b.cents)
	}
}

func printSellers(s site, printf printer) error {
	p, err := newSellers()
	if err != nil {
		return err
	}
	for r, err := range p.Results(context.Background(), tidemark.FromBoth(from(s.people), from(s.auctions))) {
		if err != nil {
			return err
		}
		printf("%d,%d,%d,%s\n", r.Start, r.End, r.Key, r.Value.Left)
	}
	return nil
}

func from[E any](events []E) tidemark.Input[E] { return tidemark.FromSeq(slices.Values(events)) }
