package flow

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// depth is how many batches the shards may fall behind before Next waits for them.
const depth = 8

// group is the player for a job with shards. It divides the events among several operators by key,
// and merges their results into the order that one operator would give.
//
// Every row of the stream gets a number. Each shard processes its own events and every advance, and
// labels each result with the number of the row that caused it. The number of a key's first event
// is also the key's "birth", which orders results that otherwise tie.
type group[K comparable, V, R, T any] struct {
	flow   *Flow[K, V, R, T]
	shards []*shard[K, V, R, T]
	hash   func(K) uint64
	number uint64 // of the last row

	// parcels are the batches that are not merged yet. The shards have been given the first sent of
	// them.
	parcels []*parcel[K, V, R, T]
	sent    int
	spare   []*parcel[K, V, R, T]

	last label // of the last result, if its advance has not been ended
	told eventtime.Time
	tied []*shard[K, V, R, T]
}

// parcel is a batch, and each shard's share of it.
type parcel[K comparable, V, R, T any] struct {
	batch  *Batch[K, V, T]
	first  uint64
	owners []uint8
	parts  []part[K, V, R, T]
}

type part[K comparable, V, R, T any] struct {
	share[K, V, R, T]
	owners []uint8
	begun  bool
	misses []fate
	_      cpu.CacheLinePad
}

func newGroup[K comparable, V, R, T any](f *Flow[K, V, R, T]) *group[K, V, R, T] {
	g := &group[K, V, R, T]{flow: f, hash: Hasher[K](), told: eventtime.MinTime}
	for i, op := range f.operators {
		g.shards = append(g.shards, newShard[K, V, R, T](uint8(i), op, f.windowers == nil))
	}
	return g
}

func (g *group[K, V, R, T]) shardOf(key K) int {
	return int(g.hash(key) >> 32 * uint64(len(g.shards)) >> 32)
}

func (g *group[K, V, R, T]) pending() bool { return len(g.parcels) > 0 }

// take assigns each row to a shard. Each shard later copies its own events out of the batch.
func (g *group[K, V, R, T]) take(b *Batch[K, V, T]) {
	p := &parcel[K, V, R, T]{}
	if n := len(g.spare); n > 0 {
		p, g.spare = g.spare[n-1], g.spare[:n-1]
	} else {
		p.parts = make([]part[K, V, R, T], len(g.shards))
	}
	p.batch, p.first = b, g.number+1
	p.owners = drive.Extend(p.owners[:0], b.Len())
	for row, key := range b.Keys {
		p.owners[row] = uint8(g.shardOf(key))
	}
	for i := range p.parts {
		own := &p.parts[i]
		own.reset(b, p.first, g.flow.perKey)
		own.owners, own.begun, own.misses = p.owners, false, own.misses[:0]
	}
	for row := range b.Faults {
		if b.Role(row) == Refused { // no shard has anything to do for it
			p.parts[0].misses = append(p.parts[0].misses, b.refusal(row))
		}
	}
	g.number, g.parcels = g.number+uint64(b.Len()), append(g.parcels, p)
}

// send gives the shards their next batches. It holds back a flush until they have finished
// everything before it.
func (g *group[K, V, R, T]) send() {
	for ; g.sent < min(len(g.parcels), depth+1); g.sent++ {
		p := g.parcels[g.sent]
		if p.batch.Watermarks[p.batch.Len()] == eventtime.MaxTime {
			if g.sent > 0 {
				return
			}
			if !g.flow.perKey {
				g.shareNewest(p.batch)
			}
		}
		for i, s := range g.shards {
			s.give(&p.parts[i])
		}
	}
}

// shareNewest tells each shard the time of the newest event in any shard. A flush emits no empty
// window after that time.
func (g *group[K, V, R, T]) shareNewest(b *Batch[K, V, T]) {
	g.rest()
	newest := eventtime.MinTime
	for row := 0; row < b.Len() && b.Watermarks[row] < eventtime.MaxTime; row++ {
		if b.Role(row) == Data && g.flow.valid.Contains(b.Times[row]) {
			newest = max(newest, b.Times[row])
		}
	}
	for _, op := range g.flow.windowers {
		newest = max(newest, op.Newest())
	}
	for _, op := range g.flow.windowers {
		op.EndAt(newest)
	}
}

func (g *group[K, V, R, T]) next(out *changelog.Ready[K, R], wait bool) bool {
	for g.send(); len(out.Runs) == 0; g.send() {
		if len(g.parcels) == 0 || !wait && len(g.parcels) <= depth {
			return false
		}
		if g.merge(out) && len(out.Runs) == 0 { // deliver a batch's results before its reports
			g.finish(out)
		}
	}
	return true
}

// finish completes the first batch, after its last result: it reports the missed rows, and recycles
// the batch.
func (g *group[K, V, R, T]) finish(out *changelog.Ready[K, R]) {
	p := g.parcels[0]
	for _, s := range g.shards {
		s.finish()
	}
	g.parcels, g.sent = slices.Delete(g.parcels, 0, 1), g.sent-1
	if w := g.stats().Watermark; w > g.told {
		out.Reach(w, 0)
		g.told = w
	}
	for _, m := range p.misses() {
		g.flow.report(p.batch, m)
	}
	if g.flow.recycle(p.batch); len(g.spare) <= depth {
		g.spare = append(g.spare, p)
	}
}

func (p *parcel[K, V, R, T]) misses() (all []fate) {
	for i := range p.parts {
		all = append(all, p.parts[i].misses...)
	}
	slices.SortFunc(all, func(a, b fate) int { return a.row - b.row })
	return all
}

func (g *group[K, V, R, T]) rest() {
	for _, s := range g.shards {
		defer s.rest() // each of them, even if another has panicked
	}
}

// stats sums the shards' counters, as of the last batch that was merged.
func (g *group[K, V, R, T]) stats() slicer.Stats {
	sum := slicer.Stats{Watermark: eventtime.MaxTime}
	for _, s := range g.shards {
		sum.OnTime += s.stats.OnTime
		sum.Late += s.stats.Late
		sum.PartlyDropped += s.stats.PartlyDropped
		sum.Dropped += s.stats.Dropped
		sum.Rejected += s.stats.Rejected
		sum.Duplicate += s.stats.Duplicate
		sum.FarAhead += s.stats.FarAhead
		sum.Keys += s.stats.Keys
		sum.Slices += s.stats.Slices
		sum.EmptyGapsCut += s.stats.EmptyGapsCut
		sum.LatenessNeeded = max(sum.LatenessNeeded, s.stats.LatenessNeeded)
		sum.Watermark = min(sum.Watermark, s.stats.Watermark)
	}
	return sum
}

// unread yields the rows of the unmerged batches. A row that a shard has already dropped becomes a
// Refused one, since only its report remains to be made.
func (g *group[K, V, R, T]) unread(yield func(storedRow[K, V, T]) bool) {
	for _, p := range g.parcels {
		for _, m := range p.misses() {
			p.batch.Refuse(m.row, m.Fault)
		}
		if !p.batch.each(0, p.first, yield) {
			return
		}
	}
}
