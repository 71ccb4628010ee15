package remedy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// note is a script's comment on those findings of one resource that one step would end.
type note struct {
	group    Group
	command  string
	findings []engine.Finding
}

// addNote adds a finding to the note that has its advice and its command, or else starts one.
func addNote(notes []note, f engine.Finding, c Commands) []note {
	group, command := Group{Stack: f.Stack, Advice: c.Advice, Plan: c.Plan}, cmp.Or(c.Apply, c.Direct())
	switch {
	case c.Plan != "":
		group.Stack, group.Advice = f.Doubt().Stack, c.Advice+" A plan settles it:"
	case c.Replaces:
		group.Advice = "Each of these applies destroys and recreates the resource in code."
	case c.Advice != "":
	case c.Apply != "":
		group.Advice = "An apply puts these back."
	default:
		group.Advice, command = "No apply or command puts these back; use the console.", ""
	}
	if c.Replaces { // a line may be copied far from its group's advice
		command += " # This destroys and recreates the resource in code."
	}
	at := slices.IndexFunc(notes, func(n note) bool { return n.group == group && n.command == command })
	if at < 0 {
		at, notes = len(notes), append(notes, note{group: group, command: command})
	}
	notes[at].findings = append(notes[at].findings, f)
	return notes
}

func (n note) line(resource string) Line {
	var text []string
	for _, f := range n.findings {
		text = append(text, comment("    "+resource+": "+whatIsWrong(f)))
	}
	if n.command != "" {
		text = append(text, comment("      "+n.command))
	}
	order := strings.Join([]string{"2 " + n.group.Stack, n.group.Advice, n.group.Plan, resource}, "\x00")
	return Line{Order: order, Text: strings.Join(text, "\n"), IsComment: true, Group: n.group}
}

func whatIsWrong(f engine.Finding) string {
	what := string(f.Kind)
	if f.Ref != ownership.Existence {
		what = fmt.Sprintf("%s %s %s", f.Field, f.Key, f.Kind)
	}
	if f.Address != "" {
		what += " (" + f.Address + ")"
	}
	switch {
	case f.Found() != nil:
		return what + "; " + wire.Found(f.Required)
	case f.Required != nil:
		return what + "; it needs " + f.Required.String()
	}
	return what
}

func (g Group) text() string {
	if g.Plan == "" {
		return comment("  " + g.Advice)
	}
	return comment("  "+g.Advice) + "\n" + comment("      "+g.Plan)
}
