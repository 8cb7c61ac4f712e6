package kafka

import (
	"math/bits"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// recordPool implements kgo.PoolRecords. The client's struct for a record is larger than most messages,
// so without a pool it is most of a worker's garbage.
//
// The client clears a slice's whole capacity when it returns it, so a small batch must not get a large slice.
// Pool i therefore holds only slices with a capacity of 2^i.
type recordPool [bits.UintSize]sync.Pool

func (p *recordPool) GetRecords(n int) []kgo.Record {
	class := bits.Len(uint(max(n, 1) - 1))
	if records, ok := p[class].Get().(*[]kgo.Record); ok {
		return *records
	}
	return make([]kgo.Record, 1<<class)
}

func (p *recordPool) PutRecords(records []kgo.Record) {
	p[bits.Len(uint(cap(records)-1))].Put(&records)
}
