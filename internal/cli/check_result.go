package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/cli/report"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

func (r *checkRun) show(result *check.Result) (err error) {
	deciding, old := &result.Status, &query.Status{}
	if *r.failOn == failOnNew {
		deciding, old = result.NewAndOld()
	}
	summary := checkSummary(result, deciding, old)
	switch *r.format {
	case asJSON:
		err = r.printJSON(result)
	case asMarkdown:
		err = r.printMarkdown(result, summary, deciding.Views(), old.Views())
	case asSARIF:
		err = report.SARIF(r.out, result.Findings, report.Gate{PassesOld: *r.failOn == failOnNew, PathOf: r.pathInRepository})
	case asHTML:
		err = report.HTML(r.out, result.Estate)
	default:
		err = r.printTables(deciding, old)
		r.printf("%s\n", summary)
	}
	r.warnUnknown(result.Unknown)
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
	return cmp.Or(err, exitFor(deciding.Tally()))
}

const oldHeading = "Breaches that were there before this plan"

func (r *checkRun) printTables(deciding, old *query.Status) error {
	if err := r.printFindings(stream.Of(deciding.Views()...)); err != nil || len(old.Findings) == 0 {
		return err
	}
	r.printf("%s:\n", oldHeading)
	return r.printFindings(stream.Of(old.Views()...))
}

func (r *checkRun) warnUnknown(unknown []check.Unknown) {
	for _, u := range unknown[:min(len(unknown), examples)] {
		r.warnf("%s of %s is not judged: %s", keyName(wire.View{Field: u.Field, Key: u.Key}), u.Address, u.Reason)
	}
	if len(unknown) > examples {
		r.warnf("%d more required labels are not judged; --format json lists them", len(unknown)-examples)
	}
}

// pathInRepository returns a file of the code from the top of its repository, or outside git from the working directory.
func (r *checkRun) pathInRepository(file string) string {
	switch {
	case r.checkout == nil: // a Pulumi program's
		return file
	case r.checkout.Head.Commit != "":
		return r.checkout.Checkout.Relative(filepath.Join(r.checkout.Dir, file))
	}
	if path := filepath.Join(cmp.Or(r.code.root, r.code.repo), file); filepath.IsLocal(path) {
		return filepath.ToSlash(path)
	}
	return file
}

// checkSummary says what a check found, and what it looked at.
func checkSummary(r *check.Result, deciding, old *query.Status) string {
	nothing := noDrift
	switch {
	case r.Compared == 0 && r.Unclaimed > 0:
		nothing = "No violations, and no claimed resource was judged"
	case r.Compared == 0:
		nothing = "Nothing was judged"
	case len(old.Findings) > 0:
		nothing = "No new violations"
	case r.OfPlans:
		nothing = "No violations"
	}
	looked := []string{"Checked " + plural.Of(r.Checked, "resource")}
	for _, part := range []struct {
		n    int
		text string
	}{
		{len(r.Unmatched), "%d unmatched"}, {r.Unclaimed, "%d unclaimed"}, {len(old.Findings), "%d old"}, {r.Accepted, "%d accepted"},
		{r.Undecided, "%d of the required labels passed as unknown"},
	} {
		if part.n > 0 {
			looked = append(looked, fmt.Sprintf(part.text, part.n))
		}
	}
	return summary(deciding.Tally(), nothing) + " " + strings.Join(looked, "; ") + "."
}
