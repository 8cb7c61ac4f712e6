package manual_test

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Sale stands for your own event type.
type Sale struct {
	at    time.Time
	shop  string
	cents int64
}

func (s Sale) When() time.Time { return s.at }
func (s Sale) Shop() string    { return s.shop }
func (s Sale) Cents() int64    { return s.cents }

// sale returns a sale at a time of day, such as "12:00:10".
func sale(clock, shop string, cents int64) Sale {
	return Sale{must(time.Parse(time.DateTime, "2024-05-01 "+clock)), shop, cents}
}

var perMinute = tidemark.Config{
	Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
	Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
}

// newPipeline returns a job that adds up the sales of each shop.
func newPipeline(cfg tidemark.Config, options ...tidemark.Option[Sale]) *tidemark.Pipeline[Sale, string, int64] {
	return must(tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), cfg, options...))
}

// show prints a result.
func show(r slicer.Result[string, int64]) error {
	_, err := fmt.Println(r.Window, r.Key, r.Start.Time().Format("15:04"), r.Kind, r.Value)
	return err
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
