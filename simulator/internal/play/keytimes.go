package play

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/watermark"
)

// keyTimes tracks each key's watermark by the same rule as the operator. It adds what the operator
// does not record: which event moved a watermark, which events were far ahead, and each key's own
// clock.
type keyTimes[V any] struct {
	tape       *tape.Tape[V]
	rule       *marks.Rule
	evictAfter time.Duration
	keys       []keyTime
}

type keyTime struct {
	marks.Key
	// lead is how far the key's clock is ahead of the arrival times, estimated from its fastest row
	// so far.
	lead    time.Duration
	takenAt eventtime.Time // the arrival time of the key's last accepted row
	// evicted is true if only heartbeats have arrived since the key was last evicted.
	evicted bool
	mover   int
	// doubted holds the events whose timestamps are not trusted, and strays is how many of them
	// count as far ahead. The others are the key's first events, which await confirmation.
	doubted doubts
	strays  int
}

// newKeyTimes returns nil if the keys share a watermark.
func newKeyTimes[V any](t *tape.Tape[V], cfg watermark.Config, windows flow.Geometry, evictAfter time.Duration) (*keyTimes[V], error) {
	if !cfg.PerKey {
		return nil, nil
	}
	tracker, err := watermark.NewTracker(cfg, stillClock{})
	if err != nil {
		return nil, err
	}
	guard := drive.OfGuard(watermark.NewGuard(tracker))
	guard.Configure(nil, t.Punctuated, nil)
	k := &keyTimes[V]{tape: t, rule: guard.KeyRule(), evictAfter: evictAfter, keys: make([]keyTime, t.Keys)}
	k.rule.FirstDue = windows.FirstDue
	return k, nil
}

type stillClock struct{}

func (stillClock) Now() time.Time { return time.Time{} }

// standing fills in d's position relative to its key's watermark, without changing that watermark.
func (k *keyTimes[V]) standing(d *Decision) {
	key := &k.keys[d.KeyNumber()]
	d.Watermark, d.Mover, d.Behind = eventtime.MinTime, 0, 0
	if d.Evicted = key.Used() && k.evictAfter > 0 && d.Arrival.Sub(key.takenAt) >= k.evictAfter; key.Used() && !d.Evicted {
		if d.Watermark, d.Mover = key.Watermark(), key.mover; key.Newest != eventtime.MinTime {
			d.Behind = key.Newest.Sub(d.Time)
		}
	}
}

// see is standing, and also applies the row to its key's watermark.
func (k *keyTimes[V]) see(d *Decision, taken bool) {
	e, position, key := &d.Entry, d.Position, &k.keys[d.KeyNumber()]
	k.standing(d)
	if d.Evicted || !key.Used() {
		k.end(key)
		k.rule.Forget(&key.Key)
		key.Key, key.lead, key.takenAt = k.rule.NewKey(), -eventtime.Forever, e.Arrival
	}
	before, isEvent := key.Key, !e.IsHeartbeat()
	d.Evicted = d.Evicted || key.evicted
	key.evicted = d.Evicted && !isEvent
	row := marks.Row{Time: e.Time, Punctuation: punctuationAt(k.tape, position), IsEvent: isEvent}
	verdict := k.rule.See(&key.Key, row)
	if d.Watermark = verdict.Met; k.moved(&before, &key.Key, row) {
		key.mover = position
	}
	if key.Newest < before.Newest { // this row has overruled the key's first ones
		key.lead, d.Behind = -eventtime.Forever, 0
		key.doubted.overrule()
	}
	if !verdict.Ahead || e.Time <= key.Newest {
		key.lead = max(key.lead, e.Time.Sub(e.Arrival))
	}
	if taken && (isEvent || e.Time >= verdict.Met) {
		key.takenAt = e.Arrival
	}
	if verdict.Ahead && isEvent {
		key.doubted = append(key.doubted, doubt{position, e.Time, key.Opening() && e.Time <= key.Newest})
	}
	k.heed(key, verdict)
}

// moved reports whether a row has set its key's watermark. A key's first rows need a separate test,
// because their effect is hidden until they are confirmed.
func (k *keyTimes[V]) moved(before, after *marks.Key, row marks.Row) bool {
	if !before.Opening() {
		return after.Watermark() != before.Watermark()
	}
	isNewest := after.Newest != before.Newest || !row.IsEvent && row.Time > after.Newest
	return row.Punctuation != eventtime.MinTime || isNewest && !k.rule.Punctuated
}

// heed stops doubting the events that v has confirmed.
func (k *keyTimes[V]) heed(key *keyTime, v marks.Verdict) {
	if key.strays += v.Strays; !key.Opening() {
		key.doubted.dismiss(key.Newest, key.strays)
	}
}

func (k *keyTimes[V]) end(key *keyTime) {
	if key.Used() {
		k.heed(key, k.rule.Reach(&key.Key, eventtime.MaxTime))
	}
}

// ahead flushes all keys, and returns the events that stayed far ahead.
func (k *keyTimes[V]) ahead() (doubted doubts) {
	for i := range k.keys {
		k.end(&k.keys[i])
		doubted = append(doubted, k.keys[i].doubted...)
	}
	return doubted
}

// clock returns a key's own clock at the arrival time now. Without arrival times, it returns the
// key's newest timestamp.
func (k *keyTimes[V]) clock(key uint32, now eventtime.Time) eventtime.Time {
	if !k.tape.Arrivals {
		now = 0
	}
	return now.Add(k.keys[key].lead)
}
