package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A shell runs the commands of a page. A cd lasts to the end of the page, but variables do not.
type shell struct{ dir string }

func (s *shell) write(name, text string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600)
}

// run returns what the script writes to standard output and standard error, as a terminal shows it.
func (s *shell) run(script string) (string, error) {
	const separator = "\x00"
	cmd := exec.Command("bash", "-e", "-c", `trap 'printf "\0%s" "$PWD"' EXIT`+"\n"+script)
	cmd.Dir = s.dir
	all, err := cmd.CombinedOutput()
	output, dir, found := strings.Cut(string(all), separator)
	if found {
		s.dir = dir
	}
	if err != nil {
		return output, fmt.Errorf("%s: %w\n%s", strings.TrimSpace(script), err, output)
	}
	return output, nil
}

// A command starts with "$ ", and goes on after each line that ends in a backslash or a pipe.
var command = regexp.MustCompile(`(?m)^\$ ((?:.*[\\|]\n)*.*\n)`)

// replay runs each command of a transcript, and compares its output with the lines after it.
// A command may fail only if the transcript shows what it says.
func (s *shell) replay(transcript string) error {
	outputs := command.Split(transcript, -1)[1:]
	for i, found := range command.FindAllStringSubmatch(transcript, -1) {
		output, err := s.run(found[1])
		if err != nil && outputs[i] == "" {
			return err
		}
		if !matches(outputs[i], output) {
			return fmt.Errorf("%sprinted instead:\n%s", found[0], output)
		}
	}
	return nil
}

// matches compares output with what the page shows, where "..." stands for any text.
func matches(shown, output string) bool {
	pattern := regexp.QuoteMeta(bare("", shown))
	pattern = strings.ReplaceAll(pattern, "\n"+`\.\.\.`+"\n", `\n(?s:.*)`)
	pattern = strings.ReplaceAll(pattern, `\.\.\.`, `.*`)
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(bare("", output))
}

var (
	subcommand = regexp.MustCompile(`(?m)(?:^|\s)tidemark (\w+)((?:.*\\\n)*.*)`)
	longFlag   = regexp.MustCompile(`\s(--[a-z-]+)`)
)

// checkFlags is for commands that cannot run here: their flags must at least be in the help.
func checkFlags(script string) error {
	for _, call := range subcommand.FindAllStringSubmatch(script, -1) {
		help, err := exec.Command("tidemark", call[1], "--help").Output()
		if err != nil {
			return fmt.Errorf("tidemark %s --help: %w", call[1], err)
		}
		for _, flag := range longFlag.FindAllStringSubmatch(call[2], -1) {
			if !regexp.MustCompile(flag[1] + `[^a-z-]`).Match(help) {
				return fmt.Errorf("tidemark %s has no flag %s", call[1], flag[1])
			}
		}
	}
	return nil
}
