package watermark

import (
	"math"
	"math/bits"
	"time"
)

// Durations fall into buckets that are at most 1/16 wide.
const (
	precisionBits = 4
	bucketCount   = (64 - precisionBits) << precisionBits
)

func bucketOf(d time.Duration) uint16 {
	shift := max(bits.Len64(uint64(d))-precisionBits-1, 0)
	return uint16(shift<<precisionBits + int(d>>shift))
}

// bucketTop returns the longest duration in a bucket.
func bucketTop(bucket int) time.Duration {
	shift := max(bucket>>precisionBits-1, 0)
	return time.Duration(uint64(bucket-shift<<precisionBits+1)<<shift - 1)
}

// disorder follows a quantile of how far behind the last few events were.
type disorder struct {
	quantile float64
	size     int
	recent   []uint16 // buckets; a ring once it has its size
	oldest   int
	counts   [bucketCount]int32
	cursor   int   // the bucket of the quantile
	covered  int32 // the events in buckets up to the cursor
}

func newDisorder(quantile float64) *disorder {
	return &disorder{quantile: quantile, size: int(min(max(math.Round(20/(1-quantile)), 1000), 100_000))}
}

func (d *disorder) add(bucket uint16) {
	if len(d.recent) < d.size {
		d.recent = append(d.recent, bucket)
	} else {
		d.count(d.recent[d.oldest], -1)
		d.recent[d.oldest] = bucket
		if d.oldest++; d.oldest == d.size {
			d.oldest = 0
		}
	}
	d.count(bucket, 1)

	wanted := int32(math.Ceil(d.quantile * float64(len(d.recent))))
	for d.covered < wanted {
		d.cursor++
		d.covered += d.counts[d.cursor]
	}
	for d.covered-d.counts[d.cursor] >= wanted {
		d.covered -= d.counts[d.cursor]
		d.cursor--
	}
}

func (d *disorder) count(bucket uint16, change int32) {
	d.counts[bucket] += change
	if int(bucket) <= d.cursor {
		d.covered += change
	}
}

func (d *disorder) delay() time.Duration { return bucketTop(d.cursor) }
