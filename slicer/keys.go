package slicer

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/store"
)

// keyState fills one cache line.
type keyState struct {
	slices store.Series
	birth  uint64 // orders ties between keys
	timers [timerKinds]eventtime.Time
	armed  uint64 // bit i: the key is in the armed list of definition i
	extra  *keyExtra
}

// keyExtra is the state that only some jobs need.
type keyExtra struct {
	armed    []uint64 // continues keyState.armed
	sessions keySessions
	ranked   *ranked
	gaps     []gapState // by definition index
}

// vacant is the birth in the state of an id that is not in use.
const vacant = ^uint64(0)

func (k *keyState) ensureExtra() *keyExtra {
	if k.extra == nil {
		k.extra = &keyExtra{sessions: newKeySessions()}
	}
	return k.extra
}

// armedWord returns the word of k's armed set with the bits from 64*i on.
func (k *keyState) armedWord(i int) *uint64 {
	if i == 0 {
		return &k.armed
	}
	extra := k.ensureExtra()
	for len(extra.armed) < i {
		extra.armed = append(extra.armed, 0)
	}
	return &extra.armed[i-1]
}

func (e *engine) liveKeys() int { return len(e.keys) - len(e.freeKeys) }

func (e *engine) eachKey(visit func(keyID, *keyState)) {
	for i := range e.keys {
		if k := &e.keys[i]; k.birth != vacant {
			visit(keyID(i), k)
		}
	}
}

func (e *engine) newKey() keyID {
	id := keyID(len(e.keys))
	if n := len(e.freeKeys); n > 0 {
		id, e.freeKeys = e.freeKeys[n-1], e.freeKeys[:n-1]
	} else {
		e.keys = append(e.keys, keyState{})
	}
	e.keys[id] = keyState{birth: e.ledger.Next, timers: noTimers}
	e.ledger.Next++
	return id
}

func (e *engine) freeKey(id keyID) {
	if id == e.hot.key {
		e.hot.assign(noKey)
	}
	e.keys[id] = keyState{birth: vacant, timers: noTimers}
	e.freeKeys = append(e.freeKeys, id)
	e.owner.forget(id)
}

// holdsNothing reports whether forgetting k would change no result.
func (k *keyState) holdsNothing() bool { return k.slices.Empty() && k.extra.holdsNothing() }

// holdsNothing reports whether x is nil, or as good as nil to a snapshot.
func (x *keyExtra) holdsNothing() bool {
	return x == nil || x.ranked == nil && x.gaps == nil && x.sessions.holdsNothing()
}
