package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
)

// check refuses flags that do not go together.
func (c *runCmd) check() error {
	switch {
	case c.Checkpoint != "" && c.outFile() == "":
		return errors.New("--checkpoint needs --out FILE: a resumed run must remove the rows written after the checkpoint, which it cannot do on standard output")
	case c.Checkpoint != "" && (c.Early > 0 || strings.HasPrefix(c.Watermark, "lag:")):
		return errors.New("--checkpoint cannot go with --early or --watermark lag, whose rows depend on timing")
	case c.Checkpoint != "" && c.CorrectEvery > 0:
		return errors.New("--checkpoint cannot go with --correct-every, whose rows depend on timing")
	case c.Checkpoint != "" && c.SourceIdle > 0:
		return errors.New("--checkpoint cannot go with --source-idle, as a checkpoint does not hold the clock")
	case c.Final && c.Early > 0:
		return errors.New("--final prints each window once, so it cannot go with --early")
	case c.Dropped == "-":
		return errors.New("--dropped needs a file of its own, such as dropped.jsonl")
	case c.MaxEmpty < 1:
		return errors.New("--max-empty must be at least 1")
	}
	return c.checkFiles()
}

// checkFiles keeps an output from overwriting the input or the other output.
func (c *runCmd) checkFiles() error {
	for _, output := range []struct{ flag, path string }{{"--out", c.outFile()}, {"--dropped", c.Dropped}} {
		if c.isInput(output.path) {
			return fmt.Errorf("%s %s would overwrite the input", output.flag, output.path)
		}
	}
	if c.Dropped == "" || c.outFile() == "" {
		return nil
	}
	out, err := os.Stat(c.Out)
	if isFile(c.Dropped, out) || err != nil && absolute(c.Out) == absolute(c.Dropped) {
		return errors.New("--out and --dropped name the same file")
	}
	return nil
}

// isInput reports whether path names one of the inputs.
func (f *inputFlags) isInput(path string) bool {
	stdin, _ := os.Stdin.Stat()
	return len(f.Files) == 0 && isFile(path, stdin) || path != "" && slices.ContainsFunc(f.Files, func(name string) bool {
		info, _ := os.Stat(name) // if it is missing, opening it will say so
		return isFile(path, info) || record.IsStdin(name) && isFile(path, stdin)
	})
}

// isFile reports whether path names the regular file that info, which may be nil, describes.
func isFile(path string, info fs.FileInfo) bool {
	other, err := os.Stat(path)
	return err == nil && other.Mode().IsRegular() && os.SameFile(info, other)
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}
