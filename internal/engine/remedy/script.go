package remedy

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
)

// Target is a resource, and the findings to end on it.
type Target struct {
	Resource, AssetType string
	Findings            []engine.Finding
}

// Line is one entry of a script: a call, or a comment on findings that no call can end.
type Line struct {
	// Order sorts a script's lines: the calls by resource, and then the comments by group and resource.
	Order     string
	Text      string
	IsComment bool
	Group     Group
}

// Group is what comments have in common. A script says it once, above them.
type Group struct {
	Stack, Advice string
	// Plan is the command that settles all of them, if there is one.
	Plan string
}

// Lines returns a resource's part of a script, with one call where the tool allows it.
func Lines(t Target) (lines []Line) {
	var edits []Edit
	var notes []note
	for _, f := range t.Findings {
		c := For(t.Resource, t.AssetType, f)
		e, editable := editFor(f)
		if editable && isPrintable(c.Direct()) {
			edits = append(edits, e)
		} else {
			notes = addNote(notes, f, c)
		}
	}
	for _, call := range fewestCalls(t, edits) {
		lines = append(lines, Line{Order: "1 " + t.Resource, Text: call + " || status=1"})
	}
	for _, n := range notes {
		lines = append(lines, n.line(t.Resource))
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
		startsStack := l.IsComment && (!previous.IsComment || l.Group.Stack != previous.Group.Stack)
		if startsStack {
			fmt.Fprintf(out, "\n%s\n", comment(heading(l.Group.Stack)))
		}
		if l.Group != previous.Group {
			fmt.Fprintln(out, l.Group.text())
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
