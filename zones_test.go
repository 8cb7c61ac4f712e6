package tidemark_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

var (
	ownDays      = []windowtypes.Definition{windowtypes.Calendar(windowtypes.Day, nil)}
	zoneBySource = tidemark.WithZone(func(r reading) *time.Location {
		zone, _ := time.LoadLocation(r.Source)
		return zone
	})
)

func usedAt(t *testing.T, key, zone, at string) reading {
	parsed, err := time.Parse(time.RFC3339, at)
	require.NoError(t, err)
	return reading{Key: key, Seconds: parsed.Unix(), Value: 1, Source: zone}
}

func TestEachKeyHasItsOwnDayOverBothChangesOfDaylightSaving(t *testing.T) {
	s := simtest.Pipeline(t, newSums(t, tidemark.Config{Windows: ownDays}, zoneBySource))
	s.Send(
		usedAt(t, "a", "Europe/Berlin", "2024-03-31T21:59:59Z"), usedAt(t, "b", "America/New_York", "2024-03-31T21:59:59Z"),
		usedAt(t, "a", "Europe/Paris", "2024-03-30T23:00:00Z"), // the same day
		usedAt(t, "a", "Europe/London", "2024-03-31T12:00:00Z"),
		usedAt(t, "a", "Europe/Berlin", "2024-10-27T22:59:59Z"), usedAt(t, "b", "America/New_York", "2024-11-03T04:00:00Z"),
	)
	s.Flush()
	s.Expect(
		"calendar:day a [2024-03-30T23:00:00Z, 2024-03-31T22:00:00Z) on_time 2", "calendar:day a [2024-03-31T00:00:00Z, 2024-03-31T23:00:00Z) on_time 1",
		"calendar:day b [2024-03-31T04:00:00Z, 2024-04-01T04:00:00Z) on_time 1",
		"calendar:day a [2024-10-26T22:00:00Z, 2024-10-27T23:00:00Z) on_time 1", "calendar:day b [2024-11-03T04:00:00Z, 2024-11-04T05:00:00Z) on_time 1",
	)
}

func TestAnEventWithoutAUsableZoneIsRejected(t *testing.T) {
	var causes []error
	s := simtest.Pipeline(t, newSums(t, tidemark.Config{Windows: ownDays}, zoneBySource,
		tidemark.OnDropped(func(_ reading, _ slicer.Outcome, err error) { causes = append(causes, err) })))
	s.Send(reading{Source: "Atlantis"}, reading{Source: "Local"})
	require.Len(t, causes, 2)
	assert.ErrorIs(t, causes[0], slicer.ErrZone)
	assert.ErrorContains(t, causes[1], `"Local"`)
	assert.Equal(t, slicer.Outcomes{Rejected: 2}, s.Stats().Outcomes)
}

func TestATopRanksTheKeysWhoseDaysHaveEqualBounds(t *testing.T) {
	top, err := tidemark.Top(newSums(t, tidemark.Config{Windows: ownDays}, zoneBySource), 1, func(a, b result) int { return int(a.Value - b.Value) })
	require.NoError(t, err)
	s, noon := simtest.Pipeline(t, top), "2024-05-01T12:00:00Z"
	s.Send(usedAt(t, "a", "Europe/Berlin", noon), usedAt(t, "b", "Europe/Paris", noon), usedAt(t, "b", "Europe/Paris", noon), usedAt(t, "c", "UTC", noon))
	s.Flush()
	s.Expect("calendar:day b [2024-04-30T22:00:00Z, 2024-05-01T22:00:00Z) on_time 2", "calendar:day c [2024-05-01T00:00:00Z, 2024-05-02T00:00:00Z) on_time 1")
}

func TestAnAddedDefinitionReportsTheEventsThatItLeavesOut(t *testing.T) {
	s := simtest.Pipeline(t, newSums(t, tidemark.Config{Watermark: ascending}))
	s.Send(usedAt(t, "old", "UTC", "2024-05-01T12:00:00Z"), usedAt(t, "old", "UTC", "2024-05-01T12:00:01Z"))
	s.Checkpoint()
	s.Adopt(newSums(t, tidemark.Config{Windows: ownDays, Watermark: ascending}, zoneBySource))
	open, next := usedAt(t, "new", "UTC", "2024-05-01T15:00:00Z"), usedAt(t, "new", "Asia/Tokyo", "2024-05-01T15:00:00Z")
	s.Send(open, next)
	s.Flush()
	assert.Equal(t, []reading{open}, s.Dropped())
	assert.Equal(t, slicer.Outcomes{OnTime: 3, Dropped: 1}, s.Stats().Outcomes)
	s.Expect("calendar:day new [2024-05-01T15:00:00Z, 2024-05-02T15:00:00Z) on_time 1")
}
