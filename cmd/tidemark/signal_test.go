//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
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
