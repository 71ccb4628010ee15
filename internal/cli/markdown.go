package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
)

// maxMarkdownBytes leaves room within GitHub's 65,536 characters for a comment.
const maxMarkdownBytes = 55_000

// printMarkdown writes a check's result as a comment for a pull request.
func (c *cli) printMarkdown(r *check.Result) error {
	findings := r.Views()
	slices.SortStableFunc(findings, func(a, b wire.View) int { return strings.Compare(markdownOrder(a), markdownOrder(b)) })
	text, err := findingsMarkdown(checkSummary(r), stream.Of(findings...), len(findings))
	if err != nil {
		return err
	}
	var b strings.Builder
	b.WriteString(text)
	if len(r.Unmatched) > 0 {
		fmt.Fprintf(&b, "\n%s could not be matched to an asset, such as %s.\n", plural.Of(len(r.Unmatched), "resource"), code(r.Unmatched[0].Address))
	}
	for _, m := range r.Unwatched {
		fmt.Fprintf(&b, "\nNot watched: %s of %s, on %s.\n", code(m.Map), code(m.Type), plural.Of(m.Resources, "resource"))
	}
	for _, rename := range r.Renames[:min(len(r.Renames), examples)] {
		fmt.Fprintf(&b, "\n**Warning:** %s would be deleted and created again as %s. To keep it:\n\n", code(rename.From), code(rename.To))
		for line := range strings.SplitSeq(rename.Fix, "\n") {
			b.WriteString("    " + printable(line) + "\n")
		}
	}
	c.printf("%s", b.String())
	return nil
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
			return []string{string(f.Severity), resourceCell(f), code(keyName(f)), string(f.Kind), code(required), code(actual) + foundCell(f), places[f.Required.FixIn], statusCell(f)}
		},
	}
	places = map[engine.Place]string{
		engine.InResource:         "the resource's code",
		engine.InProviderDefaults: "the provider's default labels, for the whole stack, or the resource's code",
		engine.InCloud:            "the cloud",
	}
)

// markdownOrder sorts findings by severity, and within one the breaches first.
func markdownOrder(f wire.View) string {
	severity := slices.Index([]engine.Severity{engine.Drift, engine.Violation, engine.Info}, f.Severity)
	return fmt.Sprint(severity, btoi(!f.Kind.IsBreach()))
}

// findingsMarkdown returns as many findings as fit in a comment. They must come in markdownOrder.
func findingsMarkdown(summary string, findings stream.Each[wire.View], total int) (string, error) {
	b := &strings.Builder{}
	fmt.Fprintf(b, "### Drift Sentinel\n\n%s\n", summary)
	written, inBreaches := 0, false
	err := findings(func(f wire.View) error {
		if b.Len() > maxMarkdownBytes {
			return nil
		}
		t := driftTable
		if f.Kind.IsBreach() {
			t = breachTable
		}
		startsTable := written == 0 || f.Kind.IsBreach() != inBreaches
		if startsTable {
			b.WriteString("\n| " + strings.Join(t.headings, " | ") + " |\n" + strings.Repeat("|---", len(t.headings)) + "|\n")
		}
		b.WriteString("| " + strings.Join(t.cells(f), " | ") + " |\n")
		written, inBreaches = written+1, f.Kind.IsBreach()
		return nil
	})
	if written < total {
		fmt.Fprintf(b, "\nAnd %d more; `--format json` has them all.\n", total-written)
	}
	return b.String(), err
}

func resourceCell(f wire.View) string {
	if f.Address == "" || f.Address == f.Resource {
		return code(f.Resource)
	}
	return code(f.Address) + "<br>" + code(f.Resource) + placeCell(f.Code)
}

func placeCell(place *engine.CodePlace) string {
	switch {
	case place == nil:
		return ""
	case place.URL == "":
		return "<br>" + code(place.String()) + wire.Sharing(*place)
	}
	return "<br>[" + code(place.String()) + "](<" + place.URL + ">)" + wire.Sharing(*place)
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
