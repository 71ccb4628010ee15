// Package git asks the git program which commit a checkout has.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
)

// Top returns the top of the checkout that has an absolute path, or "".
func Top(dir string) string {
	for {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// ReadHead describes the checkout at top. One that has no commit yet has the zero Head.
func ReadHead(ctx context.Context, top string) (head iac.Head, _ error) {
	status, err := run(ctx, top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching", "--ignore-submodules=all")
	if err != nil {
		return head, err
	}
	last, _ := run(ctx, top, "log", "-1", "--no-show-signature", "--format=%H %cI") // it fails if there is no commit
	commit, date, _ := strings.Cut(strings.TrimSpace(last), " ")
	committed, _ := time.Parse(time.RFC3339, date)
	if committed.IsZero() {
		return head, nil
	}
	head.Commit, head.Committed = commit, committed.UTC()
	for line := range strings.SplitSeq(status, "\x00") {
		if path, isIgnored := strings.CutPrefix(line, "!! "); isIgnored {
			head.Ignored = append(head.Ignored, path)
		} else if len(line) > len("XY ") {
			head.Changed = append(head.Changed, line[len("XY "):])
		}
	}
	remote, _ := run(ctx, top, "config", "--get", "remote.origin.url") // it fails if there is none
	head.Remote, head.URL = locate(strings.TrimSpace(remote), commit)
	return head, nil
}

// run starts no file monitor, and writes nothing to the checkout.
func run(ctx context.Context, top string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false", "-C", top}, args...)...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		firstLine, _, _ := strings.Cut(complaint.String(), "\n")
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, firstLine)
	}
	return string(out), nil
}
