package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/check"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

// maxMarkdownBytes leaves room within GitHub's 65,536 characters for a comment.
const maxMarkdownBytes = 55_000

// printMarkdown writes a check's result as a comment for a pull request.
func (c *cli) printMarkdown(r *check.Result) {
	var b strings.Builder
	fmt.Fprintf(&b, "### Drift Sentinel\n\n%s Checked %s.\n", summary(&r.Status), plural(r.Checked, "resource"))
	if len(r.Findings) > 0 {
		b.WriteString("\n| Severity | Resource | Key | Kind | Expected | Actual | Owner | Next apply | Status |\n" + strings.Repeat("|---", 9) + "|\n")
	}
	findings := slices.Clone(r.Findings)
	slices.SortStableFunc(findings, func(a, b engine.View) int { return cmp.Compare(a.Severity, b.Severity) })
	for i, f := range findings {
		if b.Len() > maxMarkdownBytes {
			fmt.Fprintf(&b, "\nAnd %d more; `--format json` has them all.\n", len(findings)-i)
			break
		}
		expected, actual := values(f)
		cells := []string{
			string(f.Severity), code(f.Address) + "<br>" + code(f.Resource), code(keyName(f)), string(f.Kind),
			code(expected), code(actual), string(f.Owner), nextApply(f), statusText(f),
		}
		b.WriteString("| " + strings.Join(cells, " | ") + " |\n")
	}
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

// code makes text a code span that nothing in it can end, in a table or outside one.
func code(text string) string {
	text = strings.ReplaceAll(printable(text), "|", `\|`)
	fence, pad := "`", ""
	for strings.Contains(text, fence) {
		fence, pad = fence+"`", " "
	}
	return fence + pad + text + pad + fence
}
