package remedy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Target is a resource, and the findings to end on it.
type Target struct {
	Resource, AssetType string
	Findings            []engine.Finding
}

// Script returns a POSIX shell script that ends findings, with one call for each resource where the tool
// allows it. What no call can end is a comment, grouped by stack. The script goes on past a call that
// fails, and then exits with 1.
func Script(targets []Target) string {
	var calls []string
	notes := map[string][]string{} // by stack
	for _, t := range targets {
		var edits []Edit
		for _, f := range t.Findings {
			c := For(t.Resource, t.AssetType, f)
			if e, ok := editFor(f); ok && isPrintable(c.Direct()) {
				edits = append(edits, e)
			} else {
				notes[f.Stack] = append(notes[f.Stack], note(t.Resource, f, c)...)
			}
		}
		calls = append(calls, fewestCalls(t, edits)...)
	}

	lines := []string{"#!/bin/sh", "# Puts labels and annotations back. Read it before you run it.", "status=0"}
	for _, call := range calls {
		lines = append(lines, call+" || status=1")
	}
	for _, stack := range slices.Sorted(maps.Keys(notes)) {
		heading := "Stack " + stack + " needs an apply or a change to its code:"
		if stack == "" {
			heading = "These are in no stack, and need someone to choose a value or to use the console:"
		}
		lines = append(lines, "", comment(heading))
		for _, text := range notes[stack] {
			lines = append(lines, comment("  "+text))
		}
	}
	return strings.Join(append(lines, "", `exit "$status"`, ""), "\n")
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
	lines := []string{what}
	for _, way := range []string{c.Advice, cmp.Or(c.Apply, c.Direct())} {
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
