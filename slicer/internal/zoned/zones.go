package zoned

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/base/zones"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// calendar is one definition in one zone.
type calendar struct {
	shape *shape.Shape
	// last caches the window found last. Computing one is slow, and the keys of a zone mostly ask for the same.
	last eventtime.Interval
}

func (c *calendar) around(t eventtime.Time) eventtime.Interval {
	if !c.last.Contains(t) {
		c.last = c.shape.Around(t)
	}
	return c.last
}

// zoneTable has the calendars of the zones that events have named lately. The zero value is empty.
type zoneTable struct {
	byLocation map[*time.Location][]calendar
}

func (zs *zoneTable) find(location *time.Location, definitions []*layout.Definition) ([]calendar, error) {
	const most = 4096 // bounds the map, since a program may load a new Location for each event
	if known, ok := zs.byLocation[location]; ok {
		return known, nil
	}
	if location == nil {
		return nil, fmt.Errorf("%w: the event's zone is nil", fault.ErrZone)
	}
	if err := zones.Check(location); err != nil {
		return nil, fmt.Errorf("%w: %q: %w", fault.ErrZone, location, err)
	}
	if zs.byLocation == nil || len(zs.byLocation) >= most {
		zs.byLocation = map[*time.Location][]calendar{}
	}
	calendars := make([]calendar, len(definitions))
	for i, d := range definitions {
		calendars[i].shape = d.Shape.In(location)
	}
	zs.byLocation[location] = calendars
	return calendars, nil
}
