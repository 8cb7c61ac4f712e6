package recipes_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// The examples share one event type, because each further type adds seconds of compile time.

// Event stands for your own type. tidemark reads it through three functions that you supply.
type Event struct {
	at    time.Time
	key   string
	value int
}

func (e Event) Time() time.Time { return e.at }
func (e Event) Key() string     { return e.key }
func (e Event) Value() int      { return e.value }

// perMinute is the configuration that most examples start from.
var perMinute = tidemark.Config{
	Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
	Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
	Lateness:  time.Hour,
}

// at returns a time of day, such as "12:00:10", on 1 May 2024 in UTC.
func at(clock string) time.Time { return must(time.Parse(time.DateTime, "2024-05-01 "+clock)) }

// run sends the events through p in the order given, ends the input, and prints every result.
func run[R any](p *tidemark.Pipeline[Event, string, R], events []Event) {
	check(p.Run(context.Background(), tidemark.FromSeq(slices.Values(events)), show[R]))
}

// show prints a result's window definition, key, bounds, kind and value.
func show[R any](r slicer.Result[string, R]) error {
	bounds := r.Start.Time().Format(time.TimeOnly) + "-" + r.End.Time().Format(time.TimeOnly)
	if r.Kind == slicer.Retract { // a retraction has no value
		fmt.Println(r.Window, r.Key, bounds, r.Kind)
	} else {
		fmt.Println(r.Window, r.Key, bounds, r.Kind, r.Value)
	}
	return r.Err
}

// check and must panic on an error. Your own code would return it.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// t stands for a test's *testing.T, which an example does not have.
var t exampleT

type exampleT struct{}

func (exampleT) Helper()                           {}
func (exampleT) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
