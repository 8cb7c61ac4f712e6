package slicer_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

func TestResultsAndOutcomesAreReadableAsJSON(t *testing.T) {
	type record struct {
		Result  row
		Outcome slicer.Outcome
	}
	want := record{row{Key: "a", Window: seconds, Start: eventtime.UnixMilli(1500), End: eventtime.MaxTime, Kind: slicer.Correction, Value: 7}, slicer.PartlyDropped}
	text, err := json.Marshal(want)
	require.NoError(t, err)
	require.JSONEq(t, `{"Outcome": "partly_dropped", "Result": {"Key": "a", "Window": "tumbling:1s", "Index": 0,
		"Start": "1970-01-01T00:00:01.5Z", "End": "+inf", "Seq": 0, "Kind": "late", "Empty": false, "Value": 7, "Err": null}}`, string(text))

	var got record
	require.NoError(t, json.Unmarshal(text, &got))
	require.Equal(t, want, got)
	require.ErrorContains(t, json.Unmarshal([]byte(`{"Outcome": "lost"}`), &got), "on_time, late")
}
