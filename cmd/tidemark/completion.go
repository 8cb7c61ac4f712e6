package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completeWord is the first argument of the calls that the scripts make. The
// words typed so far follow it, and the last of them is the one to complete.
// Where the answer is empty, the shell offers file names.
const completeWord = "__complete"

var completionScripts = map[string]string{
	"bash": `_tidemark() {
	local IFS=$'\n'
	COMPREPLY=($("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _tidemark tidemark
`,
	"zsh": `#compdef tidemark
_tidemark() {
	local -a found
	found=(${(f)"$("${words[1]}" __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#found )); then compadd -a found; else _files; fi
}
compdef _tidemark tidemark
`,
	"fish": `function __tidemark_complete
	set -l current (commandline -ct)
	tidemark __complete (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c tidemark -f -n 'count (__tidemark_complete) >/dev/null' -a '(__tidemark_complete)'
`,
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"The shell: bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `Examples:

  source <(tidemark completion bash)    # in ~/.bashrc
  source <(tidemark completion zsh)     # in ~/.zshrc, after compinit
  tidemark completion fish > ~/.config/fish/completions/tidemark.fish`
}

func (c *completionCmd) Run(con *console) error {
	_, err := io.WriteString(con.stdout, completionScripts[c.Shell])
	return err
}

func printCompletions(con *console, root *kong.Node, words []string) error {
	if len(words) == 0 {
		return nil
	}
	before, current := words[:len(words)-1], words[len(words)-1]
	for _, word := range candidates(root, before, current) {
		if word != "" && strings.HasPrefix(word, current) {
			if _, err := fmt.Fprintln(con.stdout, word); err != nil {
				return err
			}
		}
	}
	return nil
}

func candidates(node *kong.Node, before []string, current string) (words []string) {
	for _, word := range before {
		if i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
			node = node.Children[i]
		}
	}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		if len(before) > 0 && before[len(before)-1] == "--"+flag.Name && !flag.IsBool() {
			return flag.EnumSlice()
		}
		if words = append(words, "--"+flag.Name); flag.Tag.Negatable != "" {
			words = append(words, "--"+flag.Tag.Negatable)
		}
	}
	if strings.HasPrefix(current, "-") {
		return words
	}
	words = nil
	for _, child := range node.Children {
		words = append(words, child.Name)
	}
	for _, argument := range node.Positional {
		words = append(words, argument.EnumSlice()...)
	}
	return words
}
