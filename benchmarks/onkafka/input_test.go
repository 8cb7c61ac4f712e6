package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckFindsWrongMissingAndDoubledResults(t *testing.T) {
	in := input{want: map[window]summary{{"a", 10_000}: {2, 3.25, 1, 2.25}}}
	right := []byte(`{"key":"a","start":"1970-01-01T00:00:10Z","count":2,"sum":3.25,"min":1.0,"max":2.25}`)
	wrong := []byte(`{"key":"a","start":"1970-01-01T00:00:10Z","count":1,"sum":1,"min":1,"max":1}`)
	require.NoError(t, in.check([][]byte{right}))
	require.ErrorContains(t, in.check([][]byte{wrong}), "should be")
	require.ErrorContains(t, in.check([][]byte{right, right}), "twice")
	require.ErrorContains(t, in.check(nil), "0 results came")
}
