package zones_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/base/zones"
)

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"UTC": "UTC", "Etc/UTC": "UTC", "-00:00": "UTC", "Europe/Berlin": "Europe/Berlin", "Asia/Tokyo": "Asia/Tokyo",
		"+05:30": "+05:30", "+0530": "+05:30", "-08": "-08:00", "Etc/GMT+5": "-05:00", "-00:44:30": "-00:44:30",
	} {
		zone, err := zones.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, zones.Name(zone))
	}
	assert.Equal(t, "+01:00", zones.Name(time.FixedZone("CET", 3600)), "the zone called CET has summer time")
}

func TestRefusals(t *testing.T) {
	for text, cause := range map[string]string{
		"Local": "machine", "localtime": "machine", "": "unknown", "Mars/Olympus": "unknown", "+24:00": "unknown", "../etc": "unknown",
	} {
		_, err := zones.Parse(text)
		assert.ErrorContains(t, err, cause, text)
	}
	assert.Error(t, zones.Check(time.Local))
}
