// Sessions keeps a table of user sessions. A late click can extend a session or
// join two, and the rows that it makes wrong are then retracted.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type click struct {
	at         time.Time
	user, page string
}

// visit is what is computed of a session.
type visit struct {
	clicks      int64
	entry, exit string
}

func newPipeline() (*tidemark.Pipeline[click, string, visit], error) {
	return tidemark.New(
		func(c click) time.Time { return c.at },
		func(c click) string { return c.user },
		func(c click) string { return c.page },
		aggregate.All(
			aggregate.Into(aggregate.Count[string](), func(v *visit, n int64) { v.clicks = n }),
			aggregate.Into(aggregate.First[string](), func(v *visit, page string) { v.entry = page }),
			aggregate.Into(aggregate.Last[string](), func(v *visit, page string) { v.exit = page }),
		),
		tidemark.Config{
			Windows: []windowtypes.Definition{windowtypes.Session(30 * time.Minute)},
			// The sample has so few clicks that each would look like a wrong clock without MaxAhead.
			Watermark: watermark.Config{Strategy: watermark.Bounded(time.Minute), Idle: time.Minute, MaxAhead: 2 * time.Hour},
			Lateness:  24 * time.Hour, // a phone may be offline for long
		},
	)
}

// table stands for a database table, and session for its primary key.
type table map[session]visit

type session struct {
	user       string
	start, end eventtime.Time
}

// apply deletes or upserts a row. An error from it would stop the run, and the
// next run would start with the same result.
func (t table) apply(r slicer.Result[string, visit]) error {
	id := session{r.Key, r.Start, r.End}
	if r.Kind == slicer.Retract {
		fmt.Printf("delete %v\n", id)
		delete(t, id)
		return nil
	}
	fmt.Printf("upsert %v %+v\n", id, r.Value)
	t[id] = r.Value
	return nil
}

func (s session) String() string { return fmt.Sprintf("%s [%v, %v)", s.user, s.start, s.end) }

func main() {
	p, err := newPipeline()
	if err != nil {
		log.Fatal(err)
	}
	sessions := table{}
	if err := p.Run(context.Background(), tidemark.FromSeq(slices.Values(sample)), sessions.apply); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(sessions), "sessions in the table")
}

var noon = time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)

// sample is in order of arrival.
var sample = []click{
	{noon, "user-1", "/home"},
	{noon.Add(50 * time.Minute), "user-1", "/checkout"},
	{noon.Add(2 * time.Hour), "user-2", "/home"},
	{noon.Add(25 * time.Minute), "user-1", "/cart"}, // late, and joins two sessions
}
