package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPageFailsForWhatIsNotTrue(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the commands of the manual need bash")
	}
	example := code{bare("", "func Example() {\n\tshow(1)\n\t// Output:\n\t// one\n\t// two\n}\n")}
	for name, c := range map[string]struct{ page, failure string }{
		"output":        {"~console\n$ echo a; echo b 7; echo c\na\nb ...\n...\n~", ""},
		"other output":  {"~console\n$ echo a\nb\n~", "printed instead"},
		"more output":   {"~console\n$ echo a; echo b\na\n~", "printed instead"},
		"shown failure": {"~console\n$ echo no; false\nno\n~", ""},
		"quiet failure": {"~console\n$ false\n~", "exit status 1"},
		"file and cd":   {"~sh\nmkdir d; cd d\n~\n<!-- file: f -->\n~csv\nx\n~\n~console\n$ cat \\\n ../d/f\nx\n~", ""},
		"not run":       {"<!-- not run: it fails -->\n~sh\nfalse\n~", ""},
		"indented mark": {"- a\n  <!-- not run: it fails -->\n  ~sh\n  false\n  ~", ""},
		"code":          {"~go\nshow(1)\n~\n~text\none\ntwo\n~", ""},
		"other code":    {"~go\nshow(2)\n~", "no Go file"},
		"cut output":    {"~go\nshow(1)\n~\n~text\none\n~", "no Example"},
		"link":          {"## A `b`, c\n[x](#a-b-c)", ""},
		"broken link":   {"[x](page.md#a)", "no such heading"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "page.md")
			require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(c.page, "~", "```")), 0o600))
			if err := check(path, example); c.failure == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.failure)
			}
		})
	}
}
