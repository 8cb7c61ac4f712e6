package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// publicRecording is a data set that others published. None is part of the project.
type publicRecording struct {
	file, time, arrival, key, value string
	windows                         []string
	lateness                        string
	// behind is how many events are behind the largest time so far, in arrival order.
	events, behind int64
}

var publicRecordings = []publicRecording{
	{"ooo-d-4.csv", "S.Client.Detection.Time", "S.Message.received.time.ms", "S.Device.ID", "A.Duration.send", []string{"1s", "sliding:10s/1s", "session:520ms"}, "5s", 8400, 2302},
	{"nyc-taxis.csv", "pickup", "dropoff", "pickup_borough", "total", []string{"1h", "sliding:6h/2h", "session:20m", "calendar:day", "count:50"}, "30m", 6433, 2547},
	{"usgs-quakes-2018-week.jsonl", "properties.time", "properties.updated", "properties.net", "properties.mag", []string{"6h", "sliding:1d/6h", "session:1h"}, "1d", 1707, 1295},
	{"binance-futures.jsonl", "msg.data.T", "recv", "msg.data.s", "msg.data.q", []string{"100ms", "sliding:1s/250ms", "session:50ms"}, "50ms", 1468, 324},
	{"nab-machine-temperature.csv", "timestamp", "", "", "value", []string{"30m", "sliding:1d/6h", "session:6m"}, "10m", 22695, 11},
}

func TestRecordings(t *testing.T) {
	dir := os.Getenv("TIDEMARK_RECORDINGS")
	if dir == "" {
		t.Skip("TIDEMARK_RECORDINGS does not name a folder of recordings")
	}
	for _, r := range publicRecordings {
		t.Run(r.file, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(dir, r.file)
			// The model believes every time at once, and two of the files jump by hours.
			events, args := r.read(t, path), []string{path, "--time", r.time, "--value", r.value, "--skip-bad", "--max-ahead", "0"}
			if r.key != "" {
				args = append(args, "--key", r.key)
			}
			whole := requireModelAnswer(t, modelJob{windows: r.windows}, events, "", args...)
			require.Equal(t, slicer.Outcomes{OnTime: r.events}, whole)
			requireModelAnswer(t, modelJob{windows: r.windows, delay: "0s", lateness: r.lateness}, events, "", args...)
			arrived := requireModelAnswer(t, modelJob{windows: r.windows, delay: "0s", arrival: r.arrival != ""}, events, r.arrival, args...)
			require.Equal(t, r.behind, r.events-arrived.OnTime)
		})
	}
}

// read uses the standard library alone, as a check on the command's reader.
func (r publicRecording) read(t *testing.T, path string) (events []knownEvent) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	read := csvFields
	if strings.HasSuffix(path, ".jsonl") {
		read = jsonFields
	}
	for _, fields := range read(t, data) {
		if fields[r.time] == "" {
			continue
		}
		e := knownEvent{key: fields[r.key], time: recordedTime(t, fields[r.time])}
		if r.arrival != "" {
			e.arrival = recordedTime(t, fields[r.arrival])
		}
		if e.value, err = strconv.ParseFloat(fields[r.value], 64); err != nil {
			e.value = math.NaN()
		}
		events = append(events, e)
	}
	return events
}

// recordedTime reads a date and time, epoch milliseconds, or epoch seconds with a fraction.
func recordedTime(t *testing.T, text string) eventtime.Time {
	if at, err := time.Parse(time.DateTime, text); err == nil {
		return eventtime.FromTime(at)
	}
	unit := "s"
	if whole, _, _ := strings.Cut(text, "."); len(whole) == 13 {
		unit = "ms"
	}
	sinceEpoch, err := time.ParseDuration(text + unit)
	require.NoError(t, err)
	return eventtime.Time(sinceEpoch)
}

func csvFields(t *testing.T, data []byte) (records []map[string]string) {
	reader := csv.NewReader(bytes.NewReader(data))
	if header, _, _ := bytes.Cut(data, []byte("\n")); bytes.Contains(header, []byte(";")) {
		reader.Comma = ';'
	}
	table, err := reader.ReadAll()
	require.NoError(t, err)
	for _, row := range table[1:] {
		fields := map[string]string{}
		for i, name := range table[0] {
			if name != "" {
				fields[name] = row[i]
			}
		}
		records = append(records, fields)
	}
	return records
}

func jsonFields(t *testing.T, data []byte) (records []map[string]string) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for decoder.UseNumber(); decoder.More(); {
		var object map[string]any
		require.NoError(t, decoder.Decode(&object))
		fields := map[string]string{}
		flattenInto(fields, "", object)
		records = append(records, fields)
	}
	return records
}

func flattenInto(fields map[string]string, prefix string, object map[string]any) {
	for name, value := range object {
		if inner, ok := value.(map[string]any); ok {
			flattenInto(fields, prefix+name+".", inner)
		} else if value != nil {
			fields[prefix+name] = fmt.Sprint(value)
		}
	}
}
