//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASignalEndsALiveRunCleanly(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		cmd := tidemarkIn(t, "", "run", "--time=t", "--window=10s", "--delay=0s")
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())

		_, err = io.WriteString(stdin, `{"t":"2024-05-01T12:00:01Z"}`+"\n"+`{"t":"2024-05-01T12:00:11Z"}`+"\n")
		require.NoError(t, err)
		rows := bufio.NewReader(stdout)
		due, err := rows.ReadString('\n')
		require.NoError(t, err)
		assert.Contains(t, due, `"end":"2024-05-01T12:00:10Z"`)

		require.NoError(t, cmd.Process.Signal(signal))
		rest, err := io.ReadAll(rows)
		require.NoError(t, err)
		assert.Contains(t, string(rest), `"end":"2024-05-01T12:00:20Z"`)
		require.NoError(t, cmd.Wait(), stderrOf(cmd))
		assert.True(t, strings.HasPrefix(stderrOf(cmd), "2 events: 2 on_time"), stderrOf(cmd))
	}
}

func TestAClosedPipeEndsARunQuietly(t *testing.T) {
	dir := t.TempDir()
	writeEvents(t, dir, 100)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, reader.Close())
	cmd := tidemarkIn(t, dir, "run", "events.csv", "--time=t", "--window=1s")
	cmd.Stdout = writer
	assert.NoError(t, cmd.Run())
	assert.Empty(t, stderrOf(cmd))
}

// Each job has billions of rows, so a run that went on with them would outlast the test.
func floodOfRows(t *testing.T, flags ...string) *exec.Cmd {
	dir := t.TempDir()
	var events strings.Builder
	for key := range 5000 {
		fmt.Fprintf(&events, `{"t":"2024-05-01T12:00:00Z","k":%d}`+"\n", key)
	}
	events.WriteString(`{"t":"2024-07-01T12:00:00Z","k":0}` + "\n")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "events"), []byte(events.String()), 0o666))
	return tidemarkIn(t, dir, append([]string{"run", "events", "--time=t", "--key=k", "--window=sliding:30d/1s"}, flags...)...)
}

func TestAFloodOfRowsEndsWithASignalOrAClosedPipe(t *testing.T) {
	for _, flags := range [][]string{nil, {"--delay=0s"}} { // in the last flush, and before
		for _, signalled := range []bool{false, true} {
			cmd := floodOfRows(t, flags...)
			stdout, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			_, err = bufio.NewReader(stdout).ReadString('\n')
			require.NoError(t, err)
			if !signalled {
				require.NoError(t, stdout.Close())
				assert.NoError(t, cmd.Wait())
				continue
			}
			require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
			_, err = io.Copy(io.Discard, stdout)
			require.NoError(t, err)
			assert.Error(t, cmd.Wait())
			assert.Equal(t, exitFailed, cmd.ProcessState.ExitCode())
			assert.Contains(t, stderrOf(cmd), "interrupted")
		}
	}
}

func TestASignalEndsAnAdvanceThatGivesNoRow(t *testing.T) {
	cmd := floodOfRows(t, "--having=count > 1", "--top=1", "--empty")
	cmd.Stderr = nil
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	notes := bufio.NewReader(stderr)
	_, err = notes.ReadString('\n') // a hint about --top, so it has begun
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	rest, err := io.ReadAll(notes)
	require.NoError(t, err)
	assert.Error(t, cmd.Wait())
	assert.Contains(t, string(rest), "interrupted")
}
