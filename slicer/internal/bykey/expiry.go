package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// expire frees what no window of an opened key needs any more, and forgets the key if nothing is left.
func (l *Layout) expire(id keys.ID) {
	k, horizon := l.key(id), l.Horizon()
	l.expireSessions(id, horizon)
	liveFrom, keepsAll := k.firstSessionStart(), l.hasFixed || len(l.State.Fixed) == 0 // otherwise the layout by time has the events too
	for next := k.slices.First(); next != nil; {
		s := *next
		if needed := max(l.trailingBin(s.Start).LastEnd, s.Start); needed > horizon && (keepsAll || s.Start >= liveFrom) {
			if len(l.Fixed) > 0 || s.Start < liveFrom {
				l.visitAt(id, l.ExpiresAt(needed))
			}
			break
		}
		if s.Start < liveFrom {
			l.drop(&k.slices, s)
		} else if !k.startsSession(s.Start) {
			l.coalesce(&k.slices, s) // only sessions need it, so an endless one stays a single slice
		}
		next = k.slices.Ceil(s.Start + 1)
	}
	l.removeStaleCuts(k)
	done := k.slices.Len() == 0 && l.hasOnlySlices(id)
	if l.expireSeen(id, done); done && k.seen() == nil {
		l.forget(id)
	}
}

// mergeOld merges a key's old slices, if this advance has moved State.MergedTo past any.
func (l *Layout) mergeOld(id keys.ID) {
	if !l.hasFixed || l.NextMerge(eventtime.MinTime) == eventtime.MaxTime && l.MergedTo == l.Before.MergedTo {
		return
	}
	k := l.key(id)
	if k.slices.has(eventtime.Interval{Start: l.Before.MergedTo, End: l.MergedTo}) {
		for s := range k.slices.In(eventtime.Interval{Start: eventtime.MinTime, End: l.MergedTo}) {
			l.staleCuts = append(l.staleCuts, s.Start)
		}
		l.removeStaleCuts(k)
	}
	if fine := k.slices.Ceil(l.MergedTo); fine != nil {
		l.visitAt(id, l.NextMerge(fine.Start))
	}
}

// removeStaleCuts merges each slice in l.staleCuts into the one before it, unless a session or a fixed window
// still needs them apart.
func (l *Layout) removeStaleCuts(k *key) {
	for _, cut := range l.staleCuts {
		s := k.slices.Ceil(cut)
		if s == nil || s.Start != cut || k.startsSession(cut) {
			continue
		}
		if earlier := k.slices.Floor(cut - 1); earlier != nil && earlier.Start >= l.fixedCut(cut, l.trailingBin(cut)) {
			l.coalesce(&k.slices, *s)
		}
	}
	l.staleCuts = l.staleCuts[:0]
}

// uncutSessions marks all edges of slices inside a key's sessions as stale. It is called when the last fixed
// definition is removed, because no timer would merge them afterwards.
func (l *Layout) uncutSessions(k *key) {
	for s := range k.slices.In(eventtime.Interval{Start: k.firstSessionStart(), End: eventtime.MaxTime}) {
		l.staleCuts = append(l.staleCuts, s.Start)
	}
}
