// Fraud answers each payment at once, from its card's last ten minutes. Payments may
// come out of order, and a terminal that retries sends one twice.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

const lookBack = 10 * time.Minute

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

type checker = tidemark.Service[payment, string, recent]

func start(ctx context.Context) (*checker, error) {
	spent := aggregate.Over(func(p payment) int64 { return p.cents }, aggregate.Sum[int64]())
	places := aggregate.Over(func(p payment) string { return p.city }, aggregate.Union[string]())
	p, err := tidemark.New(
		func(p payment) time.Time { return p.at },
		func(p payment) string { return p.card },
		func(p payment) payment { return p },
		slicer.Dedupe(func(p payment) string { return p.id }, aggregate.All(
			aggregate.Into(spent, func(r *recent, cents int64) { r.cents = cents }),
			aggregate.Into(places, func(r *recent, cities []string) { r.cities = cities }),
		)),
		tidemark.Config{
			Windows:     []windowtypes.Definition{windowtypes.Trailing(lookBack)},
			AnswersOnly: true,
			// No answer waits for the watermark. It only says how late a payment may be, and when old ones are forgotten.
			Watermark: watermark.Config{Strategy: watermark.Bounded(2 * time.Minute)},
		},
	)
	if err != nil {
		return nil, err
	}
	return p.Serve(ctx, func(slicer.Result[string, recent]) error { return nil })
}

// judge is what a request's handler would call, from any goroutine.
func judge(ctx context.Context, svc *checker, p payment) string {
	history, err := svc.PushAndQuery(ctx, p, lookBack)
	switch {
	case err != nil:
		return "REVIEW: " + err.Error()
	case history.cents > 100_000 || len(history.cities) > 1:
		return fmt.Sprint("REVIEW: ", history.cents, " cents in ", history.cities)
	}
	return "ok"
}

func main() {
	ctx := context.Background()
	svc, err := start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range sample {
		fmt.Println(p.at.Format("15:04"), p.id, p.card, judge(ctx, svc, p))
	}
	if err := svc.Stop(ctx); err != nil {
		log.Fatal(err)
	}
}

func minute(n int) time.Time { return time.Date(2024, time.May, 1, 12, n, 0, 0, time.UTC) }

// sample is in order of arrival.
var sample = []payment{
	{minute(0), "p1", "card-1", "Lyon", 60_000},
	{minute(0), "p1", "card-1", "Lyon", 60_000}, // a retry, which counts once
	{minute(5), "p3", "card-2", "Porto", 900},
	{minute(4), "p2", "card-2", "Oslo", 1500}, // out of order: nothing came before it
	{minute(6), "p4", "card-2", "Porto", 300},
	{minute(9), "p5", "card-1", "Lyon", 45_000},
	{minute(12), "p6", "card-1", "Lyon", 2000},
}
