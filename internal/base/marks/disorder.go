package marks

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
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

// Disorder tracks a quantile of how far out of order the recent events were. An adaptive delay is based on it.
type Disorder struct {
	quantile float64
	size     int
	recent   []uint16 // buckets; a ring once it has its size
	oldest   int
	counts   [bucketCount]int32
	cursor   int   // the bucket of the quantile
	wanted   int32 // the events that the quantile must cover
	covered  int32 // the events in buckets up to the cursor
}

// NewDisorder returns an empty Disorder for a quantile.
func NewDisorder(quantile float64) *Disorder {
	return &Disorder{quantile: quantile, size: int(min(max(math.Round(20/(1-quantile)), 1000), 100_000))}
}

// Add records an event at the time at, when the greatest timestamp so far is front. It reports whether Delay may
// have changed.
func (d *Disorder) Add(front, at eventtime.Time) bool {
	return d.add(bucketOf(time.Duration(min(uint64(front-at), uint64(eventtime.Forever)))))
}

func (d *Disorder) add(bucket uint16) bool {
	if len(d.recent) < d.size {
		d.recent = append(d.recent, bucket)
		d.wanted = int32(math.Ceil(d.quantile * float64(len(d.recent))))
	} else {
		oldest := d.recent[d.oldest]
		d.recent[d.oldest] = bucket
		if d.oldest++; d.oldest == d.size {
			d.oldest = 0
		}
		if int(max(oldest, bucket)) < max(d.cursor, 1) { // true for most events, since the quantile is high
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

func (d *Disorder) count(bucket uint16, change int32) {
	d.counts[bucket] += change
	if int(bucket) <= d.cursor {
		d.covered += change
	}
}

// Delay returns a delay with which the quantile's share of the recent events would have been on time.
func (d *Disorder) Delay() time.Duration { return bucketTop(d.cursor) }

// Encode writes the recent events, the oldest first.
func (d *Disorder) Encode(e *codec.Encoder) {
	e.Len(len(d.recent))
	for _, bucket := range slices.Concat(d.recent[d.oldest:], d.recent[:d.oldest]) {
		e.Uint(uint64(bucket))
	}
}

// Decode adds the events that Encode wrote, and reports whether there were any. If d is nil, it only skips them.
func (d *Disorder) Decode(from *codec.Decoder) (added bool) {
	for range from.Len() {
		if bucket := from.Uint(); from.Check(bucket < bucketCount, "a delay is out of range") && d != nil {
			d.add(uint16(bucket))
			added = true
		}
	}
	return added
}
