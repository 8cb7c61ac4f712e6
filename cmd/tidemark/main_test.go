package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestMain puts this test binary on the PATH as tidemark.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tidemark": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
	})
}

// expectStatus is the script command "status N program args...".
func expectStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N program args...")
	}
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, and should be %s", status, args[0])
	}
}

// tidemarkIn returns the command with args, to be run in dir.
func tidemarkIn(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "tidemark", args...)
	cmd.Dir, cmd.Stderr = dir, new(strings.Builder)
	return cmd
}

func stderrOf(cmd *exec.Cmd) string { return cmd.Stderr.(*strings.Builder).String() }

// stdoutOf runs cmd, which must succeed.
func stdoutOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stdout, err := cmd.Output()
	require.NoError(t, err, stderrOf(cmd))
	return string(stdout)
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for _, command := range newParser(newConsole()).Model.Children {
		assert.Contains(t, command.Detail, "tidemark "+command.Name, command.Name)
	}
}

func readIn(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}

func TestNoColor(t *testing.T) {
	environment := map[string]string{"TERM": "xterm", "WT_SESSION": "1"}
	getenv := func(name string) string { return environment[name] }
	assert.True(t, wantsColor(getenv))
	environment["NO_COLOR"] = "1"
	assert.False(t, wantsColor(getenv))
}
