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
	wanted   int32 // the events that the quantile must cover
	covered  int32 // the events in buckets up to the cursor
}

func newDisorder(quantile float64) *disorder {
	return &disorder{quantile: quantile, size: int(min(max(math.Round(20/(1-quantile)), 1000), 100_000))}
}

// add reports whether the delay may have changed.
func (d *disorder) add(bucket uint16) bool {
	if len(d.recent) < d.size {
		d.recent = append(d.recent, bucket)
		d.wanted = int32(math.Ceil(d.quantile * float64(len(d.recent))))
	} else {
		oldest := d.recent[d.oldest]
		d.recent[d.oldest] = bucket
		if d.oldest++; d.oldest == d.size {
			d.oldest = 0
		}
		if int(max(oldest, bucket)) < max(d.cursor, 1) { // as for most events, since the quantile is high
			d.counts[oldest]--
			d.counts[bucket]++
			return false
		}
		d.count(oldest, -1)
	}
	d.count(bucket, 1)

	wanted := d.wanted
	for d.covered < wanted {
		d.cursor++
		d.covered += d.counts[d.cursor]
	}
	for d.covered-d.counts[d.cursor] >= wanted {
		d.covered -= d.counts[d.cursor]
		d.cursor--
	}
	return true
}

func (d *disorder) count(bucket uint16, change int32) {
	d.counts[bucket] += change
	if int(bucket) <= d.cursor {
		d.covered += change
	}
}

func (d *disorder) delay() time.Duration { return bucketTop(d.cursor) }
