package flow

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/inspect"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Gate computes the watermark after each row of a batch. It also finds the rows that are far ahead
// of the stream, or too far ahead of the clock.
type Gate[K comparable, V, T any] struct {
	Timing[K, T]
	streams   []stream[K]
	perKey    bool
	valid     eventtime.Interval
	watermark eventtime.Time
	rejected  int64
	recorded  eventtime.Time // the last reading of a recording's clock

	hash    func(K) uint64
	keys    inspect.Keys[K]
	beliefs []belief
}

type stream[K comparable] struct {
	tracker *watermark.Tracker
	guard   *watermark.Guard
	drive.Guard
	// known has the keys that the guard has counted, while it still needs more distinct ones. last
	// is the latest of them.
	known map[K]struct{}
	last  K
	// These two are used only in a join.
	ended   bool
	offered int64
}

// Geometry is what a gate needs to know of the windows. Its methods are as in drive.Operator.
type Geometry interface {
	Valid() eventtime.Interval
	FirstDue(eventtime.Time) eventtime.Time
}

// NewGate returns a gate that has seen no rows. windows may be nil.
func NewGate[K comparable, V, T any](timing Timing[K, T], windows Geometry) (*Gate[K, V, T], error) {
	g := &Gate[K, V, T]{Timing: timing, valid: shape.AnyTime(), watermark: eventtime.MinTime, recorded: eventtime.MinTime, hash: Hasher[K](), keys: inspect.KeysOf[K]()}
	if err := timing.checkPerKey(); err != nil {
		return nil, err
	}
	g.perKey = timing.PerKey()
	var firstDue func(eventtime.Time) eventtime.Time
	if windows != nil {
		g.valid = windows.Valid()
		if !timing.Shared && len(timing.Streams) == 1 {
			firstDue = windows.FirstDue
		}
	}
	for _, cfg := range timing.Streams {
		tracker, err := watermark.NewTracker(cfg.Config, noClock{})
		if err != nil {
			return nil, err
		}
		guard := watermark.NewGuard(tracker)
		g.streams = append(g.streams, stream[K]{tracker: tracker, guard: guard, Guard: drive.OfGuard(guard), known: map[K]struct{}{}})
	}
	for side, s := range g.streams {
		var peer drive.Guard
		if len(g.streams) > 1 {
			peer = g.streams[1-side].Guard
		}
		s.Configure(firstDue, timing.Streams[side].Punctuation != nil, peer)
	}
	return g, nil
}

// noClock is the clock of a tracker that gets the time only from ticks.
type noClock struct{}

func (noClock) Now() time.Time { return time.Time{} }

// Judge fills in b.Watermarks. It gives the role Ahead or Refused to the rows that need it, and may
// insert Believe rows.
func (g *Gate[K, V, T]) Judge(b *Batch[K, V, T]) {
	n := b.Len()
	b.Watermarks = drive.Extend(b.Watermarks[:0], n+1)
	if b.Watermarks[0] = g.watermark; g.perKey {
		g.judgePerKey(b)
		return
	}
	g.countOffers(b)
	for row, end := 0, 0; row < n; {
		if end <= row {
			end = g.plainUpTo(b, row)
		}
		if usual := g.follow(b, row, end); usual > 0 {
			row += usual
			continue
		}
		if g.judge(b, row) {
			end = row
		}
		row++
		b.Watermarks[row] = g.watermark
	}
	if len(g.beliefs) > 0 {
		b.insert(g.beliefs)
		g.beliefs = g.beliefs[:0]
	}
}

func (g *Gate[K, V, T]) countOffers(b *Batch[K, V, T]) {
	if len(b.Sides) == 0 {
		return
	}
	var right int64
	for _, side := range b.Sides {
		right += int64(side)
	}
	g.streams[Left].offered += int64(len(b.Sides)) - right
	g.streams[Right].offered += right
	for row, role := range b.Roles {
		if role == End {
			g.streams[b.Sides[row]].offered--
		}
	}
}

// plainUpTo returns the end of the run of plain rows that starts at from. A row is plain if the
// guard needs only its time and source, so that it can take the fast path.
func (g *Gate[K, V, T]) plainUpTo(b *Batch[K, V, T], from int) (end int) {
	if g.Recorded {
		return from
	}
	limit := g.valid.End
	for _, cfg := range g.Streams {
		if cfg.MaxAheadOfClock > 0 {
			limit = min(limit, g.arrival(b, from).Add(cfg.MaxAheadOfClock))
		}
	}
	const most = 512 // the guard may stop at the first row, which wastes the rest of this scan
	n, _ := simd.Within(b.Times[from:min(from+most, b.Len())], g.valid.Start, limit)
	end = from + n
	for row := from; row < min(end, len(b.Roles)); row++ {
		if timedRoles.count(b.Roles[row]) == 0 {
			end = row
		}
	}
	for side := range g.streams {
		s := &g.streams[side]
		if s.Counted() && !s.ended {
			continue
		}
		for row := from; row < end; row++ {
			if at(b.Sides, row) == Side(side) && (s.ended || b.Role(row) <= Marker && !g.knows(s, b.Keys[row])) {
				end = row
			}
		}
	}
	return end
}

func (g *Gate[K, V, T]) knows(s *stream[K], key K) bool {
	if len(s.known) == 0 || key == s.last {
		return len(s.known) > 0
	}
	if g.keys.MayBeUnhashable && !inspect.Hashable(key) {
		return false
	}
	_, known := s.known[key]
	return known
}

func (g *Gate[K, V, T]) arrival(b *Batch[K, V, T], row int) eventtime.Time {
	if len(b.Arrivals) > 0 {
		return b.Arrivals[row]
	}
	return b.Now
}

// follow is the fast path. It handles the rows of [from, end) up to the first that needs a full
// check, and returns their number.
func (g *Gate[K, V, T]) follow(b *Batch[K, V, T], from, end int) int {
	if from == end {
		return 0
	}
	rows := drive.Rows{Times: b.Times[from:end], Punctuation: span(b.Punctuation, from, end), Sources: span(b.Sources, from, end), Sides: span(b.Sides, from, end)}
	var own [2]eventtime.Time
	for side := range g.streams {
		own[side] = g.watermarkOf(side)
	}
	after := b.Watermarks[from+1 : end+1]
	after = after[:g.streams[Left].Follow(rows, after)]
	if len(rows.Sides) > 0 {
		lesser(after, rows.Sides, own[Left], own[Right])
	}
	for i := 0; i < len(after) && after[i] < g.watermark; i++ {
		after[i] = g.watermark // an Advance has overtaken the strategy
	}
	g.watermark = b.Watermarks[from+len(after)]
	return len(after)
}

// lesser takes the watermark of each row's own side, and replaces it with the lower of both sides'
// watermarks.
func lesser(watermarks []eventtime.Time, sides []Side, left, right eventtime.Time) {
	sides = sides[:len(watermarks)]
	for i, w := range watermarks {
		if sides[i] == Left { // two plain choices compile to no branch
			left = w
		}
		if sides[i] != Left {
			right = w
		}
		watermarks[i] = min(left, right)
	}
}

// watermarkOf returns how far a stream allows the job's watermark to move. One side of a join does
// not hold back the other if it has ended, or if it went idle before its first event.
func (g *Gate[K, V, T]) watermarkOf(side int) eventtime.Time {
	s := &g.streams[side]
	if s.ended || len(g.streams) > 1 && s.Absent() && !g.streams[1-side].ended && !g.streams[1-side].Absent() {
		return eventtime.MaxTime
	}
	return s.guard.Watermark()
}

// least returns the least of the streams' watermarks.
func (g *Gate[K, V, T]) least() eventtime.Time {
	least := eventtime.MaxTime
	for side := range g.streams {
		least = min(least, g.watermarkOf(side))
	}
	return least
}

// judge is the slow path, which handles a row of any kind. It reports whether plainUpTo must be
// called again for the following rows.
func (g *Gate[K, V, T]) judge(b *Batch[K, V, T], row int) (changed bool) {
	s, role, t := &g.streams[at(b.Sides, row)], b.Role(row), b.Times[row]
	if g.Recorded && len(b.Arrivals) > 0 {
		g.hearRecording(b.Arrivals[row])
		g.believe(row, g.least())
	}
	met, ended := g.watermark, s.ended
	switch role {
	case Data, Marker, Heartbeat, Filtered:
		s.ended = false
		met = min(g.see(s, b, row), g.least())
	case Leave:
		s.ended = false
		s.guard.Leave(at(b.Sources, row))
	case End:
		s.Reach(eventtime.MaxTime)
		s.ended = true
	case Advance:
		for _, s := range g.streams {
			s.Reach(t)
		}
	}
	if g.Recorded && len(b.Arrivals) > 0 {
		g.hearRecording(b.Arrivals[row])
	} else if g.Recorded {
		g.hearRecording(s.Status().Front)
	}
	changed = g.believe(row, met) || s.ended != ended || !s.Counted()
	if g.watermark = max(g.watermark, g.least()); role == Advance {
		g.watermark = max(g.watermark, t)
	}
	return changed
}

// believe schedules a Believe row before this row, if far-ahead events have been confirmed or the
// watermark has moved since the previous row.
func (g *Gate[K, V, T]) believe(row int, met eventtime.Time) (inserted bool) {
	newest := g.proof()
	if newest == eventtime.MinTime && met <= g.watermark {
		return false
	}
	g.watermark = max(g.watermark, met)
	g.beliefs = append(g.beliefs, belief{row, newest, g.watermark})
	return true
}

func (g *Gate[K, V, T]) proof() eventtime.Time {
	newest := eventtime.MinTime
	for i := range g.streams {
		newest = max(newest, g.streams[i].Proof())
	}
	return newest
}

var witnesses = [...]drive.Witness{Data: drive.Event, Marker: drive.Marker, Heartbeat: drive.Heartbeat, Filtered: drive.Nobody}

// see gives a row to its stream's guard, and returns that stream's watermark before the row. An
// event moves the watermark even if a limit will reject it. Otherwise a full operator would never
// expire anything, and would stay full.
func (g *Gate[K, V, T]) see(s *stream[K], b *Batch[K, V, T], row int) (met eventtime.Time) {
	role, key := b.Role(row), b.Keys[row]
	seen := drive.Sighting{Source: at(b.Sources, row), Time: b.Times[row], Punctuation: b.carried(row), Now: g.arrival(b, row), Witness: witnesses[role]}
	switch {
	case role <= Marker && !g.valid.Contains(seen.Time): // the operator rejects it
		return eventtime.MinTime
	case seen.Time == eventtime.MaxTime: // what a time that does not fit becomes
		g.refuse(b, row, slicer.ErrTimeRange)
		return eventtime.MinTime
	case role <= Marker:
		seen.Key = g.hash(key)
	}
	if g.Label != nil {
		seen.Label = g.Label(at(b.Tags, row))
	}
	verdict, err := s.See(&seen)
	switch {
	case err != nil:
		g.refuse(b, row, err)
		return eventtime.MinTime
	case verdict.Ahead:
		if clear(s.known); role == Data {
			b.SetRole(row, Ahead)
		}
	case role <= Marker && !s.Counted() && g.keys.Check(key) == nil:
		if g.CloneKey != nil {
			key = g.CloneKey(key)
		}
		s.known[key], s.last = struct{}{}, key
	}
	return verdict.Met
}

func (g *Gate[K, V, T]) refuse(b *Batch[K, V, T], row int, err error) {
	if b.Role(row) == Data {
		g.rejected++
	}
	if b.Role(row) != Filtered {
		b.Refuse(row, Fault{slicer.Rejected, err})
	}
}

// hearRecording is a tick of a recording's clock. The first tick only starts that clock.
func (g *Gate[K, V, T]) hearRecording(now eventtime.Time) {
	tick := Tick{Now: now.Time()}
	if g.recorded != eventtime.MinTime {
		tick.Listened = now.Sub(g.recorded)
	}
	g.recorded = now
	g.tick(tick)
}

func (g *Gate[K, V, T]) tick(t Tick) {
	for _, s := range g.streams {
		s.Tick(t.Now, t.Listened)
	}
}

// Hear gives a tick to the streams. If that changes anything, it appends a row to b, which must be
// the next batch to be judged.
func (g *Gate[K, V, T]) Hear(t Tick, b *Batch[K, V, T]) {
	if g.perKey {
		return
	}
	g.tick(t)
	if newest := g.proof(); newest != eventtime.MinTime || g.least() > g.watermark {
		b.Tell(Believe, newest)
	}
}

// Watermark returns the watermark after the last judged row.
func (g *Gate[K, V, T]) Watermark() eventtime.Time { return g.watermark }

// Front returns the greatest time of the first stream that is not far ahead.
func (g *Gate[K, V, T]) Front() eventtime.Time { return g.streams[Left].Status().Front }

// Reached returns the first stream's event time, without what Idle has added. It is MinTime until
// the stream's first times are confirmed.
func (g *Gate[K, V, T]) Reached() eventtime.Time { return g.streams[Left].Reached() }

// FarAhead is as in slicer.Stats.
func (g *Gate[K, V, T]) FarAhead() (events int64) {
	for i := range g.streams {
		events += g.streams[i].guard.FarAhead()
	}
	return events
}

// FirstAhead returns the label of the first event that FarAhead counts.
func (g *Gate[K, V, T]) FirstAhead() int64 { return g.streams[Left].Status().FirstAhead }

// Doubts reports whether a time would be far ahead on a stream.
func (g *Gate[K, V, T]) Doubts(side Side, t eventtime.Time) bool { return g.streams[side].Doubts(t) }

// Offered returns how many rows a stream of a join has had.
func (g *Gate[K, V, T]) Offered(side Side) int64 { return g.streams[side].offered }

// Count adds the gate's counters to the operator's.
func (g *Gate[K, V, T]) Count(stats slicer.Stats) slicer.Stats {
	stats.Rejected, stats.FarAhead = stats.Rejected+g.rejected, stats.FarAhead+g.FarAhead()
	if len(g.streams) == 1 && g.watermark == eventtime.MinTime {
		stats.Watermark = g.streams[Left].Status().Shown
	}
	return stats
}

// PollEvery returns how often the streams need a tick, or 0 if they never do.
func (g *Gate[K, V, T]) PollEvery() (period time.Duration) {
	for _, s := range g.streams {
		if own := s.tracker.PollEvery(); own > 0 && !g.Recorded {
			period = min(cmp.Or(period, own), own)
		}
	}
	return period
}

// NeedsArrivals reports whether batches must say when their rows came.
func (g *Gate[K, V, T]) NeedsArrivals() bool {
	return slices.ContainsFunc(g.Streams, func(s Stream[T]) bool { return s.MaxAheadOfClock > 0 })
}
