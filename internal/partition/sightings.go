package partition

import (
	"errors"
	"fmt"
	"hash/maphash"
	"sync/atomic"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// ErrSplitKey means that partitions would each publish their own part of one result.
var ErrSplitKey = errors.New("a key's events are in several partitions, and each would publish its part as the whole")

// SplitRemedy is the advice in messages about [ErrSplitKey].
const SplitRemedy = "start a new group without --keyed, so that it repartitions, or accept the parts with --per-partition (in Go, Config.Keyed and Config.PerPartition)"

// sightings detects a key that is in two of a worker's partitions. It is a fixed-size cache of the partition in
// which each recent key or result was last seen. A hash's low bits choose the slot, which stores the high bits
// and, in place of the low bits, the partition.
type sightings struct {
	seed   maphash.Seed
	slots  [1 << 16]atomic.Uint64
	warned atomic.Bool
}

func newSightings() *sightings { return &sightings{seed: maphash.MakeSeed()} }

// elsewhere notes a sighting, and returns the partition of the last one if that was another.
func (s *sightings) elsewhere(hash uint64, partition int) (other int, ok bool) {
	const low = uint64(len(s.slots) - 1)
	ours := hash&^low | uint64(partition)&low
	last := s.slots[hash&low].Swap(ours)
	return int(last & low), last != ours && last&^low == hash&^low
}

// watchKey only warns, since a key may move between one window and the next.
func watchKey[K comparable](p *Processor, key K) {
	s := p.task.sightings
	if other, ok := s.elsewhere(maphash.Comparable(s.seed, key), p.task.Index); ok && !s.warned.Swap(true) {
		p.log.Warn("a key has events in two partitions, so its results may be only parts: "+SplitRemedy, "key", fmt.Sprint(key), "other_partition", other)
	}
}

func watchResult[K comparable, R any](p *Processor, r *slicer.Result[K, R]) {
	type row struct {
		key        K
		index      int
		start, end eventtime.Time
	}
	s := p.task.sightings
	if other, ok := s.elsewhere(maphash.Comparable(s.seed, row{r.Key, r.Index, r.Start, r.End}), p.task.Index); ok && p.failure == nil {
		p.fail(fmt.Errorf("%w: partition %d also has the key %q from %v to %v; %s", ErrSplitKey, other, fmt.Sprint(r.Key), r.Start, r.End, SplitRemedy))
	}
}
