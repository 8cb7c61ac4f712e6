package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A page is a Markdown file, divided into its fenced blocks and the prose round them.
type page struct {
	path   string
	prose  []string
	blocks []block
}

type block struct {
	line     int
	language string
	mark     string // the HTML comment on the line before the block, if there is one
	text     string
}

// marked reports whether the block's mark starts with prefix, and returns the rest.
func (b block) marked(prefix string) (string, bool) { return strings.CutPrefix(b.mark, prefix) }

var (
	markLine = regexp.MustCompile(`^<!-- (.*) -->$`)
	heading  = regexp.MustCompile(`^#+ (.*)`)
	codeSpan = regexp.MustCompile("`[^`]*`")
	link     = regexp.MustCompile(`\]\(([^):]+)\)`)
	unlinked = regexp.MustCompile(`[^a-z0-9_ -]`)
)

func readPage(path string) (page, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return page{}, err
	}
	p := page{path: path}
	var open *block
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			open = &block{line: i + 1, language: language}
			if mark := markLine.FindStringSubmatch(strings.TrimSpace(lines[max(i-1, 0)])); mark != nil {
				open.mark = mark[1]
			}
		case fence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		default:
			p.prose = append(p.prose, line)
		}
	}
	if open != nil {
		return p, fmt.Errorf("%s:%d: the block does not end", path, open.line)
	}
	return p, nil
}

// anchors returns the names that GitHub gives to the page's headings.
func (p page) anchors() (names []string) {
	for _, line := range p.prose {
		if title := heading.FindStringSubmatch(line); title != nil {
			names = append(names, strings.ReplaceAll(unlinked.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
		}
	}
	return names
}

func (p page) brokenLinks() (failures []error) {
	for _, line := range p.prose {
		for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
			if err := p.follow(found[1]); err != nil {
				failures = append(failures, fmt.Errorf("%s: the link to %s: %w", p.path, found[1], err))
			}
		}
	}
	return failures
}

func (p page) follow(target string) error {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	path := p.path
	if file != "" {
		path = filepath.Join(filepath.Dir(p.path), file)
	}
	if !hasAnchor {
		_, err := os.Stat(path)
		return err
	}
	other, err := readPage(path)
	if err == nil && !slices.Contains(other.anchors(), anchor) {
		return fmt.Errorf("%s has no such heading", path)
	}
	return err
}
