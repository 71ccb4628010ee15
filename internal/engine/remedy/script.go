package remedy

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
)

// Target is a resource, and the findings to end on it.
type Target struct {
	Resource, AssetType string
	Findings            []engine.Finding
}

// Line is one line of a script: a call, or a comment on what no call can end.
type Line struct {
	// Order sorts a script's lines: the calls by resource, and then the comments by stack and resource.
	Order     string
	Text      string
	IsComment bool
	Stack     string
}

// Lines returns a resource's part of a script, with one call where the tool allows it.
func Lines(t Target) (lines []Line) {
	var edits []Edit
	for _, f := range t.Findings {
		c := For(t.Resource, t.AssetType, f)
		e, editable := editFor(f)
		if editable && isPrintable(c.Direct()) {
			edits = append(edits, e)
			continue
		}
		stack := f.Stack
		if doubt := f.Doubt(); doubt != nil {
			stack = doubt.Stack
		}
		for _, text := range note(t.Resource, f, c) {
			lines = append(lines, Line{Order: "comment " + stack + "\x00" + t.Resource, Text: comment("  " + text), IsComment: true, Stack: stack})
		}
	}
	for _, call := range fewestCalls(t, edits) {
		lines = append(lines, Line{Order: "call " + t.Resource, Text: call + " || status=1"})
	}
	return lines
}

// WriteScript writes a POSIX shell script, given its lines in their Order. The script goes on past a
// call that fails, and then exits with 1.
func WriteScript(w io.Writer, lines stream.Each[Line]) error {
	out := bufio.NewWriter(w) // its errors stick until Flush
	fmt.Fprint(out, "#!/bin/sh\n# Puts labels and annotations back. Read it before you run it.\nstatus=0\n")
	var previous Line
	err := lines(func(l Line) error {
		startsStack := l.IsComment && (!previous.IsComment || l.Stack != previous.Stack)
		if startsStack {
			fmt.Fprintf(out, "\n%s\n", comment(heading(l.Stack)))
		}
		previous = l
		_, err := fmt.Fprintln(out, l.Text)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprint(out, "\nexit \"$status\"\n")
	return out.Flush()
}

func heading(stack string) string {
	if stack == "" {
		return "These are in no stack, and need someone to choose a value or to use the console:"
	}
	return "Stack " + stack + " needs a plan, an apply or a change to its code:"
}

// fewestCalls splits edits that cannot share a call: into updates and removals, or else into halves.
// Each edit alone has a call.
func fewestCalls(t Target, edits []Edit) []string {
	if len(edits) == 0 {
		return nil
	}
	if c := direct(t.Resource, t.AssetType, edits); c.Direct() != "" {
		return []string{c.Direct()}
	}
	isUpdate := func(e Edit) bool { return e.Want.Present }
	updates := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return !isUpdate(e) })
	removals := slices.DeleteFunc(slices.Clone(edits), isUpdate)
	if len(updates) == 0 || len(removals) == 0 {
		updates, removals = edits[:len(edits)/2], edits[len(edits)/2:]
	}
	return slices.Concat(fewestCalls(t, updates), fewestCalls(t, removals))
}

// note says what to do about a finding that the script does not end.
func note(resource string, f engine.Finding, c Commands) []string {
	what := resource + ": " + string(f.Kind)
	if f.Ref != ownership.Existence {
		what = fmt.Sprintf("%s: %s %s %s", resource, f.Field, f.Key, f.Kind)
	}
	if f.Address != "" {
		what += " (" + f.Address + ")"
	}
	if c.Replaces {
		c.Advice = "This destroys and recreates the resource in code:"
	}
	if c.Plan != "" {
		c.Advice += " A plan settles it:"
	}
	lines := []string{what}
	for _, way := range []string{c.Advice, cmp.Or(c.Plan, c.Apply, c.Direct())} {
		if way != "" {
			lines = append(lines, "  "+way)
		}
	}
	if len(lines) == 1 {
		lines = append(lines, "  No apply or command puts this back; use the console.")
	}
	return lines
}

// isPrintable reports whether a command is there, and reads in a terminal as the shell would run it.
func isPrintable(command string) bool {
	return command != "" && !strings.ContainsFunc(command, func(r rune) bool { return !strconv.IsPrint(r) })
}

// comment returns text as one line that the shell ignores.
func comment(text string) string {
	return "# " + strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
