package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/cli/report"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
)

func (r *checkRun) show(result *check.Result) (err error) {
	switch *r.format {
	case asJSON:
		err = r.printJSON(result)
	case asMarkdown:
		err = r.printMarkdown(result)
	case asHTML:
		err = report.HTML(r.out, result.Estate)
	default:
		err = r.printFindings(stream.Of(result.Views()...))
		r.printf("%s\n", checkSummary(result))
	}
	r.warnUnwatched("", result.Unsupported, result.Unwatched)
	for _, m := range result.Unjudged {
		r.warnf("map %s of %s is not judged on %s: it reads as empty, and nothing confirms its path", m.Map, m.Type, plural.Of(m.Resources, "resource"))
	}
	r.warnCoverage("", result.Unmatched, result.Renames)
	if r.hasFailed {
		return cmp.Or[error](err, failed)
	}
	incomplete := len(result.Unmatched) > 0 || result.Compared == 0
	if incomplete && *r.failOn == failOnUnmatched {
		return cmp.Or[error](err, drifted)
	}
	return cmp.Or(err, exitFor(result.Tally()))
}

// checkSummary says what a check found, and what it looked at.
func checkSummary(r *check.Result) string {
	nothing := noDrift
	switch {
	case r.Compared == 0 && r.Unclaimed > 0:
		nothing = "No violations, and no claimed resource was judged"
	case r.Compared == 0:
		nothing = "Nothing was judged"
	case r.OfPlans:
		nothing = "No violations"
	}
	looked := []string{"Checked " + plural.Of(r.Checked, "resource")}
	for _, part := range []struct {
		n    int
		text string
	}{
		{len(r.Unmatched), "%d unmatched"}, {r.Unclaimed, "%d unclaimed"},
		{r.Undecided, "%d of the required labels passed as unknown"},
	} {
		if part.n > 0 {
			looked = append(looked, fmt.Sprintf(part.text, part.n))
		}
	}
	return summary(r.Tally(), nothing) + " " + strings.Join(looked, "; ") + "."
}
