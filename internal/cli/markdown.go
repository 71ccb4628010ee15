package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/check"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/wire"
)

// maxMarkdownBytes leaves room within GitHub's 65,536 characters for a comment.
const maxMarkdownBytes = 55_000

// printMarkdown writes a check's result as a comment for a pull request.
func (c *cli) printMarkdown(r *check.Result) {
	var b strings.Builder
	b.WriteString(findingsMarkdown(checkSummary(r), r.Views()))
	if len(r.Unmatched) > 0 {
		fmt.Fprintf(&b, "\n%s could not be matched to an asset, such as %s.\n", plural(len(r.Unmatched), "resource"), code(r.Unmatched[0].Address))
	}
	for _, m := range r.Unwatched {
		fmt.Fprintf(&b, "\nNot watched: %s of %s, on %s.\n", code(m.Map), code(m.Type), plural(m.Resources, "resource"))
	}
	for _, rename := range r.Renames[:min(len(r.Renames), examples)] {
		fmt.Fprintf(&b, "\n**Warning:** %s would be deleted and created again as %s. To keep it:\n\n", code(rename.From), code(rename.To))
		for line := range strings.SplitSeq(rename.Fix, "\n") {
			b.WriteString("    " + printable(line) + "\n")
		}
	}
	c.printf("%s", b.String())
}

// markdownTable is how to show one kind of finding.
type markdownTable struct {
	headings []string
	cells    func(wire.View) []string
}

var (
	driftTable = markdownTable{
		[]string{"Severity", "Resource", "Key", "Kind", "Expected", "Actual", "Owner", "Next apply", "Status"},
		func(f wire.View) []string {
			expected, actual := values(f)
			return []string{string(f.Severity), resourceCell(f), code(keyName(f)), string(f.Kind), code(expected), code(actual), string(f.Owner), nextApplyCell(f), statusCell(f)}
		},
	}
	breachTable = markdownTable{
		[]string{"Severity", "Resource", "Label", "Kind", "Required", "Value", "Fix it in", "Status"},
		func(f wire.View) []string {
			required, actual := values(f)
			return []string{string(f.Severity), resourceCell(f), code(f.Key), string(f.Kind), code(required), code(actual), places[f.Required.FixIn], statusCell(f)}
		},
	}
	places = map[engine.Place]string{
		engine.InResource:         "the resource's code",
		engine.InProviderDefaults: "the provider's default labels, for the whole stack, or the resource's code",
		engine.InCloud:            "the cloud",
	}
)

// findingsMarkdown returns as many findings as fit in a comment, with those that need action first.
func findingsMarkdown(summary string, findings []wire.View) string {
	b := &strings.Builder{}
	fmt.Fprintf(b, "### Drift Sentinel\n\n%s\n", summary)
	order := []engine.Severity{engine.Drift, engine.Violation, engine.Info}
	slices.SortStableFunc(findings, func(a, b wire.View) int {
		return cmp.Or(slices.Index(order, a.Severity)-slices.Index(order, b.Severity), btoi(b.Kind.IsBreach())-btoi(a.Kind.IsBreach()))
	})
	for i, f := range findings {
		if b.Len() > maxMarkdownBytes {
			fmt.Fprintf(b, "\nAnd %d more; `--format json` has them all.\n", len(findings)-i)
			break
		}
		t := driftTable
		if f.Kind.IsBreach() {
			t = breachTable
		}
		if startsTable := i == 0 || f.Kind.IsBreach() != findings[i-1].Kind.IsBreach(); startsTable {
			b.WriteString("\n| " + strings.Join(t.headings, " | ") + " |\n" + strings.Repeat("|---", len(t.headings)) + "|\n")
		}
		b.WriteString("| " + strings.Join(t.cells(f), " | ") + " |\n")
	}
	return b.String()
}

func resourceCell(f wire.View) string {
	if f.Address == "" || f.Address == f.Resource {
		return code(f.Resource)
	}
	return code(f.Address) + "<br>" + code(f.Resource)
}

func nextApplyCell(f wire.View) string {
	if text := nextApply(f); text != string(f.NextApply) {
		return code(text)
	}
	return string(f.NextApply)
}

func statusCell(f wire.View) string {
	if f.Actor.Principal != "" {
		return code(statusText(f))
	}
	return statusText(f)
}

// code makes text a code span that nothing in it can end, in a table or outside one.
func code(text string) string {
	text = strings.ReplaceAll(printable(text), "|", `\|`)
	fence, pad := "`", ""
	for strings.Contains(text, fence) {
		fence, pad = fence+"`", " "
	}
	return fence + pad + text + pad + fence
}
