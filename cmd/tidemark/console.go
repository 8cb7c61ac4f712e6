package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/internal/base/plain"
)

// console is where a command writes: results to stdout, all else to stderr.
type console struct {
	// finishing is held during work that may run to its end after a signal, such as a last checkpoint.
	finishing sync.Mutex

	stdout, stderr           io.Writer
	outTerminal, errTerminal bool
	color                    bool // of stdout
}

func newConsole() *console {
	con := &console{
		stdout:      pipeWriter{os.Stdout},
		stderr:      os.Stderr,
		outTerminal: term.IsTerminal(int(os.Stdout.Fd())),
		errTerminal: term.IsTerminal(int(os.Stderr.Fd())),
	}
	con.color = con.outTerminal && wantsColor(os.Getenv)
	return con
}

func wantsColor(getenv func(string) string) bool {
	// The old Windows console prints escape codes as text; Windows Terminal sets WT_SESSION.
	capable := getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || getenv("WT_SESSION") != "")
	return capable && getenv("NO_COLOR") == ""
}

// notef prints a message on stderr, with any control character but a newline escaped.
func (c *console) notef(format string, args ...any) {
	lines := strings.Split(fmt.Sprintf(format, args...), "\n")
	for i, line := range lines {
		lines[i] = plain.Safe(line)
	}
	fmt.Fprintln(c.stderr, strings.Join(lines, "\n"))
}

// rowWriter returns a writer of results to stdout. An empty format is the default.
func (c *console) rowWriter(format string, o rows.Options) *rows.Writer {
	o.Terminal, o.Color = c.outTerminal, c.color
	return rows.NewWriter(c.stdout, rowFormat(format, c.outTerminal), o)
}

func rowFormat(flag string, terminal bool) rows.Format {
	switch {
	case flag != "":
		return rows.Format(flag)
	case terminal:
		return rows.Table
	}
	return rows.JSONL
}

// errClosedPipe means that the reader of standard output has closed it, as head does.
var errClosedPipe = errors.New("standard output is closed")

// pipeWriter returns errClosedPipe for a broken pipe, so that it is not confused with a broken connection to a
// broker.
type pipeWriter struct{ io.Writer }

func (w pipeWriter) Write(p []byte) (int, error) {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)) {
		err = errClosedPipe
	}
	return n, err
}
