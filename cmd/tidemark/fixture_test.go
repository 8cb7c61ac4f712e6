package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Every release must resume the runs that earlier ones left in testdata/checkpoint.
func TestCheckpointsOfEveryVersionResume(t *testing.T) {
	fixtures, err := filepath.Glob("testdata/checkpoint/v*")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS(fixture)))
		finish := func() (stderr, files string) {
			cmd := tidemarkIn(t, dir, strings.Fields(readIn(t, dir, "arguments"))...)
			stdoutOf(t, cmd)
			return stderrOf(cmd), withoutEarlyRises(readIn(t, dir, "out")) + readIn(t, dir, "dropped")
		}
		resumedSummary, resumed := finish()
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "state")))
		summary, unbroken := finish()
		require.Regexp(t, `^resuming after [1-9]`, resumedSummary)
		require.Contains(t, resumedSummary, summary)
		require.True(t, resumed == unbroken, "%s ends differently from an unbroken run", fixture)
	}
}

// withoutEarlyRises leaves increase and rate out of the first quarter of a table, since earlier releases computed them otherwise.
func withoutEarlyRises(table string) string {
	lines := strings.Split(table, "\n")
	column := slices.Index(strings.Split(lines[0], ","), "increase")
	for i := 0; i < len(lines)/4 && column >= 0; i++ {
		lines[i] = strings.Join(slices.Delete(strings.Split(lines[i], ","), column, column+2), ",")
	}
	return strings.Join(lines, "\n")
}

func TestADamagedCheckpointTouchesNoFile(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/checkpoint/v1")))
	state, out := readIn(t, dir, "state/checkpoint"), readIn(t, dir, "out")
	for at := 0; at < len(state); at += len(state) / 10 {
		for want, damaged := range map[string]string{"truncated": state[:at], "corrupt": state[:at] + string([]byte{^state[at]}) + state[at+1:]} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, "state/checkpoint"), []byte(damaged), 0o666))
			cmd := tidemarkIn(t, dir, strings.Fields(readIn(t, dir, "arguments"))...)
			require.Error(t, cmd.Run())
			require.Contains(t, stderrOf(cmd), want)
			require.Equal(t, out, readIn(t, dir, "out"))
		}
	}
}

// That release read this file as Windows-1252 by itself, and its calendar days were those of UTC whatever --tz said.
func TestACheckpointOfVersion2KeepsItsDaysAndTakesAnEncoding(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/checkpoint/local-v2")))
	arguments := readIn(t, dir, "arguments")
	refused := tidemarkIn(t, dir, strings.Fields(arguments)...)
	require.Error(t, refused.Run())
	require.Contains(t, stderrOf(refused), "--encoding windows-1252")

	finish := func(arguments string) (stderr, out string) {
		cmd := tidemarkIn(t, dir, strings.Fields(arguments+" --encoding windows-1252")...)
		stdoutOf(t, cmd)
		return stderrOf(cmd), strings.ReplaceAll(readIn(t, dir, "out"), "@UTC", "")
	}
	resumedSummary, resumed := finish(arguments)
	require.NoError(t, os.RemoveAll(filepath.Join(dir, "state")))
	summary, unbroken := finish(strings.Replace(arguments, "calendar:day", "calendar:day@UTC", 1))
	require.Regexp(t, `^resuming after [1-9]`, resumedSummary)
	require.Contains(t, resumedSummary, summary)
	require.Equal(t, unbroken, resumed)
}
