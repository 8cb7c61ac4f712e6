package tally

import "slices"

// Podium keeps the few items with the highest scores, best first. Ties go to
// the earlier item.
type Podium[T any] struct {
	Size   int
	Items  []T
	scores []float64
}

// Admits reports whether an item with that score would be kept.
func (p *Podium[T]) Admits(score float64) bool {
	return len(p.Items) < p.Size || score > p.scores[p.Size-1]
}

// Offer keeps an item if its score is among the highest.
func (p *Podium[T]) Offer(item T, score float64) {
	if !p.Admits(score) {
		return
	}
	place := len(p.Items)
	for place > 0 && score > p.scores[place-1] {
		place--
	}
	kept := min(len(p.Items)+1, p.Size)
	p.Items, p.scores = slices.Insert(p.Items, place, item)[:kept], slices.Insert(p.scores, place, score)[:kept]
}
