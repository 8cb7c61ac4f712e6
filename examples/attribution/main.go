// Attribution credits each purchase to the user's last click on an advertisement in the
// half hour before, and adds up the revenue by campaign and hour.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type purchase struct {
	at    time.Time
	user  string
	cents int64
}

type click struct {
	at             time.Time
	user, campaign string
}

type credited = tidemark.Joined[purchase, click]

func campaignOf(_ string, row credited) string {
	if !row.HasRight {
		return "(none)"
	}
	return row.Right.campaign
}

func newPipeline() (*tidemark.Pipeline[tidemark.Either[purchase, click], string, int64], error) {
	// Each stream has its own watermark. Clicks come from browsers, and may be later than purchases.
	purchases := tidemark.NewStream(
		func(p purchase) time.Time { return p.at }, func(p purchase) string { return p.user },
		watermark.Config{Strategy: watermark.Bounded(time.Minute)})
	clicks := tidemark.NewStream(
		func(c click) time.Time { return c.at }, func(c click) string { return c.user },
		watermark.Config{Strategy: watermark.Bounded(15 * time.Minute)})
	joined, err := tidemark.AsOfJoin(purchases, clicks, 30*time.Minute, tidemark.LeftJoin, tidemark.Config{})
	if err != nil {
		return nil, err
	}
	cents := func(row credited) int64 { return row.Left.cents }
	return tidemark.RollupBy(joined, campaignOf, cents, aggregate.Sum[int64](), windowtypes.Tumbling(time.Hour))
}

func main() {
	p, err := newPipeline()
	if err != nil {
		log.Fatal(err)
	}
	both := tidemark.FromBoth(tidemark.FromSeq(slices.Values(samplePurchases)), tidemark.FromSeq(slices.Values(sampleClicks)))
	for r, err := range p.Results(context.Background(), both) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Start.Time().Format("15:04"), r.Key, r.Value)
	}
}

func minute(n int) time.Time { return time.Date(2024, time.May, 1, 12, n, 0, 0, time.UTC) }

// The samples are in order of arrival.
var (
	sampleClicks = []click{
		{minute(5), "ada", "spring"},
		{minute(20), "bo", "spring"},
		{minute(10), "ada", "mail"}, // out of order, and still Ada's last click
		{minute(55), "cy", "mail"},
	}
	samplePurchases = []purchase{
		{minute(15), "ada", 2500},
		{minute(25), "bo", 900},
		{minute(58), "bo", 400}, // more than half an hour after the click
		{minute(65), "cy", 7000},
	}
)
