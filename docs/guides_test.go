// Package docs_test holds the manual to the product: its commands give the output that it shows, and its links lead somewhere.
package docs_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/driftsentinel/drift-sentinel/internal/cli"
)

var update = flag.Bool("update", false, "write each command's output into its page")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"drift-sentinel": func() {
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
	}})
}

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n.*?^```$")
	commandLine  = regexp.MustCompile(`(?m)^\$ (.*)$`)
	timestamp    = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
)

// In a console block, a line that starts with "$ " is a command, and the lines after it are its output.
// Commands that need a cloud or another tool go in sh blocks, which are not run.
func TestCommandsGiveTheOutputShown(t *testing.T) {
	for _, path := range pages(t) {
		page := read(t, path)
		if !consoleBlock.MatchString(page) {
			if filepath.Base(filepath.Dir(path)) == "guides" {
				t.Errorf("%s is a guide, and has no console block to run", path)
			}
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			played := play(t, page)
			if *update {
				must(t, os.WriteFile(path, []byte(played), 0o644))
				return
			}
			if diff := cmp.Diff(withoutTimes(page), withoutTimes(played)); diff != "" {
				t.Errorf("%s is stale; run go test ./docs -update (-page +product):\n%s", path, diff)
			}
		})
	}
}

func withoutTimes(text string) string { return timestamp.ReplaceAllString(text, "TIME") }

// play returns the page with the output that its commands give now.
func play(t *testing.T, page string) string {
	var commands []string
	for _, block := range consoleBlock.FindAllString(page, -1) {
		for _, match := range commandLine.FindAllStringSubmatch(block, -1) {
			commands = append(commands, match[1])
		}
	}
	outputs := run(t, commands)
	return consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
		played := "```console\n"
		for _, line := range commandLine.FindAllString(block, -1) {
			played += line + "\n" + outputs[0]
			outputs = outputs[1:]
		}
		return played + "```"
	})
}

// run runs commands in one shell, in a copy of the repository's samples, and returns what each printed.
func run(t *testing.T, commands []string) []string {
	dir := t.TempDir()
	for _, folder := range []string{"docs", "cmd/local/story"} {
		must(t, os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join("..", folder))))
	}
	// A NUL ends each command's output. Its exit status is kept, so that a page can show "echo $?".
	const end = "\nlast=$?; printf '\\000'; (exit $last)\n"
	shell := exec.CommandContext(t.Context(), "sh", "-c", strings.Join(commands, end)+end+"exit 0")
	shell.Dir = dir
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "GOCOVERDIR=" + t.TempDir(), "USER=you"}
	printed, err := shell.CombinedOutput()
	outputs := strings.Split(string(printed), "\x00")
	if err != nil || len(outputs) != len(commands)+1 {
		t.Fatalf("the shell did not run all %d commands: %v\n%s", len(commands), err, printed)
	}
	return outputs
}
