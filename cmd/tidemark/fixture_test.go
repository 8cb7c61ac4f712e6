package main

import (
	"os"
	"path/filepath"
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
		read := func(name string) string {
			data, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			return string(data)
		}
		finish := func() (stderr, files string) {
			cmd := tidemarkIn(t, dir, strings.Fields(read("arguments"))...)
			stdoutOf(t, cmd)
			return stderrOf(cmd), read("out") + read("dropped")
		}
		resumedSummary, resumed := finish()
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "state")))
		summary, unbroken := finish()
		require.Regexp(t, `^resuming after [1-9]`, resumedSummary)
		require.Contains(t, resumedSummary, summary)
		require.True(t, resumed == unbroken, "%s ends differently from an unbroken run", fixture)
	}
}
