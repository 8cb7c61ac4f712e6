package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Most keys have one slice and at most one session, and the shortcut describes those completely. Such a key is
// "folded": its key struct is recycled, and rebuilt when something needs it. That saves most of the key's memory,
// and a cache miss.

// key returns the state of a key that the layout has, and unfolds it if necessary.
func (l *Layout) key(id keys.ID) *key {
	c := &l.shortcuts[id]
	if c.folded {
		l.unfold(c)
	}
	return c.key
}

// fold folds a key whose shortcut has just been computed, unless the key has state that the shortcut lacks.
func (l *Layout) fold(c *shortcut) {
	k := c.key
	if k.slices.Len() > 1 || len(k.sessions) > 1 || k.armed != 0 || k.extra != nil {
		return
	}
	if len(k.sessions) == 1 {
		list := &k.sessions[0]
		plain := session{Start: c.last.Start, Partial: sessionEnd{end: c.within.End}}
		if *list.live.First() != plain || list.expiredEnd != eventtime.MinTime || len(list.revised) > 0 || list.withheld != nil {
			return
		}
	}
	l.unshare(&k.slices)
	l.recycle(k)
	c.key, c.folded = nil, true
}

func (l *Layout) unfold(c *shortcut) {
	c.key, c.folded = l.newKey(), false
	if c.key.slices.Insert(c.last.Start, c.slot); len(c.key.sessions) == 1 {
		c.key.sessions[0].live.Insert(c.last.Start, sessionEnd{end: c.within.End})
	}
}

// refold folds a key again that was opened only to be read. before is its shortcut from before that.
func (l *Layout) refold(id keys.ID, before shortcut) {
	l.recycle(l.key(id))
	l.shortcuts[id] = before
}
