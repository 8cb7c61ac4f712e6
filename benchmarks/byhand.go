package benchmarks

import (
	"errors"
	"math"
)

// This is what a careful engineer would write for the jobs of jobs.go. It handles no lateness.

func (s *summary) include(other summary) {
	if s.count == 0 || other.low < s.low {
		s.low = other.low
	}
	if s.count == 0 || other.high > s.high {
		s.high = other.high
	}
	s.count, s.total = s.count+other.count, s.total+other.total
}

func (p *purchase) summary() summary { return summary{1, p.amount, p.amount, p.amount} }

type byUser map[string]*summary

func (m byUser) include(user string, s summary) {
	if known := m[user]; known != nil {
		known.include(s)
	} else {
		m[user] = new(s)
	}
}

func (j geometry) byHand(events []purchase, into *Tally) func() error {
	return func() error {
		if j.gap > 0 {
			j.sessionsByHand(events, into)
		} else {
			j.panesByHand(events, into)
		}
		return nil
	}
}

// eachByHand gives each kind of window its own maps.
func eachByHand(shapes []geometry) way {
	return func(events []purchase, into *Tally) func() error {
		return func() (err error) {
			for _, s := range shapes {
				err = errors.Join(err, s.byHand(events, into)())
			}
			return err
		}
	}
}

// panesByHand has a map for each slide of time, and merges those of a window when it ends.
func (j geometry) panesByHand(events []purchase, into *Tally) {
	delay, width := jobDelay.Milliseconds(), j.size/j.slide
	panes, next := map[int64]byUser{}, (events[0].ms-delay)/j.slide // the last pane of the next window
	fire := func() {
		window := panes[next]
		if width > 1 {
			window = make(byUser, len(window))
			for back := range width {
				for user, s := range panes[next-back] {
					window.include(user, *s)
				}
			}
		}
		for _, s := range window {
			into.add(s.weight())
		}
		delete(panes, next-width+1)
		next++
	}
	for i := range events {
		e := &events[i]
		pane := panes[e.ms/j.slide]
		if pane == nil {
			pane = byUser{}
			panes[e.ms/j.slide] = pane
		}
		for pane.include(e.user, e.summary()); (next+1)*j.slide <= e.ms-delay; {
			fire()
		}
	}
	for len(panes) > 0 {
		fire()
	}
}

// sessionsByHand has a list of visits for each user, and looks for those that are over once a second.
func (j geometry) sessionsByHand(events []purchase, into *Tally) {
	type visit struct {
		first, last int64
		summary
	}
	users := map[string]*[]visit{}
	finish := func(watermark int64) {
		for user, visits := range users {
			open := (*visits)[:0]
			for _, v := range *visits {
				if v.last+j.gap > watermark {
					open = append(open, v)
				} else {
					into.add(v.weight())
				}
			}
			if *visits = open; len(open) == 0 {
				delete(users, user)
			}
		}
	}
	nextLook := events[0].ms + 1000
	for i := range events {
		e := &events[i]
		visits := users[e.user]
		if visits == nil {
			visits = new([]visit)
			users[e.user] = visits
		}
		joined, others := visit{e.ms, e.ms, e.summary()}, (*visits)[:0]
		for _, v := range *visits {
			if e.ms <= v.first-j.gap || e.ms >= v.last+j.gap {
				others = append(others, v)
				continue
			}
			joined.first, joined.last = min(joined.first, v.first), max(joined.last, v.last)
			joined.include(v.summary)
		}
		others = append(others, joined)
		if *visits = others; e.ms >= nextLook {
			nextLook = e.ms + 1000
			finish(e.ms - jobDelay.Milliseconds())
		}
	}
	finish(math.MaxInt64)
}
