package benchmarks

import (
	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
)

type reading struct {
	time  eventtime.Time
	value int64
	key   int32
}

func newReadings(fn aggregate.Function[int64, int64], config tidemark.Config) (*tidemark.Pipeline[reading, int32, int64], error) {
	return tidemark.New(
		func(r reading) eventtime.Time { return r.time }, func(r reading) int32 { return r.key }, func(r reading) int64 { return r.value }, fn, config)
}
