package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// code is the text of every Go file in the checkout, without indentation and empty lines.
type code []string

func readCode(root string) (c code, err error) {
	err = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		text, err := os.ReadFile(path)
		c = append(c, bare("", string(text)))
		return err
	})
	return c, err
}

// bare puts prefix before each line that is not empty, and makes every run of spaces one space.
func bare(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			b.WriteString("\n" + prefix + strings.Join(words, " "))
		}
	}
	return b.String() + "\n"
}

func (c code) contains(lines string) bool {
	return slices.ContainsFunc(c, func(file string) bool { return strings.Contains(file, lines) })
}

// has reports whether a file has the lines of text, one after another.
func (c code) has(text string) bool { return c.contains(bare("", text)) }

// prints reports whether text is the whole output of an Example function.
func (c code) prints(text string) bool { return c.contains("// Output:" + bare("// ", text) + "}") }
