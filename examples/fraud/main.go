// Fraud checks each payment against its card's last ten minutes. Payments may
// come out of order, and a terminal that retries sends one twice.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type payment struct {
	at             time.Time
	id, card, city string
	cents          int64
}

// recent is a card's last ten minutes, up to and including a payment.
type recent struct {
	cents  int64
	cities []string
}

func newPipeline() (*tidemark.Pipeline[payment, string, recent], error) {
	spent := aggregate.Over(func(p payment) int64 { return p.cents }, aggregate.Sum[int64]())
	places := aggregate.Over(func(p payment) string { return p.city }, aggregate.Union[string]())
	return tidemark.New(
		func(p payment) time.Time { return p.at },
		func(p payment) string { return p.card },
		func(p payment) payment { return p },
		slicer.Dedupe(func(p payment) string { return p.id }, aggregate.All(
			aggregate.Into(spent, func(r *recent, cents int64) { r.cents = cents }),
			aggregate.Into(places, func(r *recent, cities []string) { r.cities = cities }),
		)),
		tidemark.Config{
			Windows: []windowtypes.Definition{windowtypes.Trailing(10 * time.Minute)},
			// A verdict waits this long for earlier payments.
			Watermark: watermark.Config{Strategy: watermark.Bounded(2 * time.Minute), Idle: time.Second},
		},
	)
}

func judge(r slicer.Result[string, recent]) error {
	verdict := "ok"
	if r.Value.cents > 100_000 || len(r.Value.cities) > 1 {
		verdict = "REVIEW"
	}
	_, err := fmt.Println(r.End.Time().Format("15:04"), r.Key, r.Value.cents, r.Value.cities, verdict)
	return err
}

func main() {
	p, err := newPipeline()
	if err != nil {
		log.Fatal(err)
	}
	if err := p.Run(context.Background(), tidemark.FromSeq(slices.Values(sample)), judge); err != nil {
		log.Fatal(err)
	}
}

func minute(n int) time.Time { return time.Date(2024, time.May, 1, 12, n, 0, 0, time.UTC) }

// sample is in order of arrival.
var sample = []payment{
	{minute(0), "p1", "card-1", "Lyon", 60_000},
	{minute(0), "p1", "card-1", "Lyon", 60_000}, // a retry
	{minute(5), "p3", "card-2", "Porto", 900},
	{minute(4), "p2", "card-2", "Oslo", 1500}, // out of order, and it makes p3 suspect
	{minute(9), "p4", "card-1", "Lyon", 45_000},
	{minute(12), "p5", "card-1", "Lyon", 2000},
}
