package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
)

// Describe gives a notice in a few lines, for a terminal.
func Describe(n wire.Notice) string {
	lines := []string{fmt.Sprintf("%s  %s", n.Type, n.Resource)}
	if h := n.Health; h != nil {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  the state of %s is %s: %s", h.Stack, h.State, h.Cause), ": "))
	}
	for _, f := range n.Findings {
		expected, actual := values(f)
		if f.Status == engine.Resolved {
			lines = append(lines, fmt.Sprintf("  %-5s  %s resolved: %s", f.Severity, keyName(f), wire.Sentence(f.Reason)))
			continue
		}
		if f.Required != nil {
			lines = append(lines, fmt.Sprintf("  %-5s  %s %s: required %s, actual %s", f.Severity, keyName(f), f.Kind, expected, actual))
			if found := wire.Found(f.Required); found != "" {
				lines = append(lines, "    "+found)
			}
			continue
		}
		lines = append(lines, fmt.Sprintf("  %-5s  %s %s: expected %s, actual %s (owner %s, next apply: %s)",
			f.Severity, keyName(f), f.Kind, expected, actual, f.Owner, nextApply(f)))
	}
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return strings.Join(lines, "\n") + "\n"
}

// noticeList collects notices from any goroutine.
type noticeList struct {
	mu  sync.Mutex
	all []wire.Notice
}

func (l *noticeList) add(n wire.Notice) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, n)
}

func (l *noticeList) sorted() []wire.Notice {
	slices.SortStableFunc(l.all, func(a, b wire.Notice) int { return strings.Compare(a.Resource, b.Resource) })
	return l.all
}

func (c *cli) printDryRun(notices []wire.Notice) {
	var findings []wire.View
	for _, n := range notices {
		findings = append(findings, n.Findings...)
	}
	_ = c.printFindings(stream.Of(findings...)) // visiting a slice cannot fail
	c.printf("This was a dry run: nothing was changed or sent.\n")
}
