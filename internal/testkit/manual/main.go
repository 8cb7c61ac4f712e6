// Command manual checks that the manual is true: it runs the commands of each page, compares
// their output, looks for each piece of Go in the code that the tests run, and follows the links.
// Run it in the root of the checkout, with the pages to check as arguments and tidemark in PATH.
// CONTRIBUTING.md says how to write a page so that it can be checked.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	code, err := readCode(".")
	if err != nil {
		log.Fatal(err)
	}
	var failures []error
	for _, path := range os.Args[1:] {
		failures = append(failures, check(path, code))
	}
	if err := errors.Join(failures...); err != nil {
		log.Fatal(err)
	}
}

// check returns all that is wrong with one page. Its commands share an empty directory.
func check(path string, code code) error {
	p, err := readPage(path)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "manual")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	failures := p.brokenLinks()
	sh := shell{dir: dir}
	var previous block
	for _, b := range p.blocks {
		if err := checkBlock(b, previous, &sh, code); err != nil {
			failures = append(failures, fmt.Errorf("%s:%d: %w", path, b.line, err))
		}
		previous = b
	}
	return errors.Join(failures...)
}

func checkBlock(b, previous block, sh *shell, code code) error {
	if name, ok := b.marked("file: "); ok {
		return sh.write(name, b.text)
	}
	if _, ok := b.marked("not run: "); ok {
		return checkFlags(b.text)
	}
	if _, ok := b.marked("in the checkout"); ok {
		sh = &shell{dir: "."}
	}
	switch {
	case b.language == "sh":
		_, err := sh.run(b.text)
		return err
	case b.language == "console":
		return sh.replay(b.text)
	case b.language == "go" && !code.has(b.text):
		return errors.New("no Go file has these lines")
	case b.language == "text" && previous.language == "go" && !code.prints(b.text):
		return errors.New("no Example function has this output")
	}
	return nil
}
