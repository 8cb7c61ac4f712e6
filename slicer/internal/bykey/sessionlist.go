package bykey

import (
	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
)

// session has only bounds and flags. Its events are in the key's slices.
type session = aggstore.Slice[sessionEnd]

type sessionEnd struct {
	end      eventtime.Time
	shown    bool // it was emitted with these bounds
	revised  bool // it has taken an event while closed
	gathered bool // its correction is held back
}

func boundsOf(s *session) eventtime.Interval {
	return eventtime.Interval{Start: s.Start, End: s.Partial.end}
}

// sessionList is one key's state for one session definition.
type sessionList struct {
	live       aggstore.Tree[sessionEnd]
	expiredEnd eventtime.Time   // of the last expired session, for as long as an event inside it could open a new one
	revised    []eventtime.Time // a time in each revised session
	// withheld has the bounds of the retractions that wait for their replacements. It may be nil.
	withheld *aggstore.Tree[eventtime.Time]
}

func (list sessionList) matters() bool {
	return list.live.Len() > 0 || list.expiredEnd != eventtime.MinTime
}

// around returns the session that contains t, or nil.
func (list *sessionList) around(t eventtime.Time) *session {
	if s := list.live.Floor(t); s != nil && t < s.Partial.end {
		return s
	}
	return nil
}

// after returns the first session that ends after t, or nil.
func (list *sessionList) after(t eventtime.Time) *session {
	if s := list.around(t); s != nil {
		return s
	}
	return list.live.Ceil(t)
}

func (k *key) firstSessionStart() eventtime.Time {
	first := eventtime.MaxTime
	for i := range k.sessions {
		if s := k.sessions[i].live.First(); s != nil {
			first = min(first, s.Start)
		}
	}
	return first
}

func (k *key) startsSession(t eventtime.Time) bool {
	for i := range k.sessions {
		if s := k.sessions[i].live.Floor(t); s != nil && s.Start == t {
			return true
		}
	}
	return false
}
