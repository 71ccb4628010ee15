package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

const valueWidth = 40

const noDrift = "No drift"

// printFindings lists findings under their resources. It visits them twice, the first time to size the columns.
func (c *cli) printFindings(findings stream.Each[wire.View]) error {
	var widths columnWidths
	if err := findingRows(findings, widths.fit); err != nil || len(widths) == 0 {
		return err
	}
	err := findingRows(findings, func(row []string) { c.printRow(row, widths) })
	c.printf("\n")
	return err
}

// findingRows gives the rows of a table of findings, which has none if there are no findings.
func findingRows(findings stream.Each[wire.View], add func(row []string)) error {
	var previous *wire.View
	return findings(func(f wire.View) error {
		if previous == nil {
			add([]string{"  SEVERITY", "KEY", "KIND", "EXPECTED", "ACTUAL", "OWNER", "NEXT APPLY", "STATUS"})
		}
		sameGroup := previous != nil && previous.Resource == f.Resource && previous.Address == f.Address
		if !sameGroup {
			add([]string{heading(f)})
		}
		expected, actual := values(f)
		add([]string{"  " + string(f.Severity), keyName(f), string(f.Kind), expected, actual, string(f.Owner), nextApply(f), statusText(f)})
		if found := wire.Found(f.Required); found != "" {
			add([]string{"    " + found})
		}
		if f.Code != nil {
			add([]string{"    code: " + wire.Place(*f.Code)})
		}
		previous = &f
		return nil
	})
}

func heading(f wire.View) string {
	switch {
	case f.Stack == "":
		return f.Resource + "  (unclaimed)"
	case f.Resource == f.Address:
		return fmt.Sprintf("%s in %s", f.Address, f.Stack)
	}
	return fmt.Sprintf("%s  (%s in %s)", f.Resource, f.Address, f.Stack)
}

func values(f wire.View) (expected, actual string) {
	if f.Kind == engine.Deleted {
		return "exists", "gone"
	}
	if f.Required != nil {
		return f.Required.String(), shown(f.Actual)
	}
	expected = shown(f.Expected)
	for i, rival := range f.Claims {
		if i == 0 {
			expected = ""
		} else {
			expected += ", "
		}
		expected += shown(rival.Expected) + " in " + rival.Stack
	}
	return expected, shown(f.Actual)
}

// foundCell ends a breach's value in Markdown with the label that has it under another spelling, if any.
func foundCell(f wire.View) string {
	found := f.Required.Found
	if found == nil {
		return ""
	}
	return ", but " + code(found.Key) + " is " + code(found.Value)
}

// nextApply returns the forecast, and names the resource if the apply would replace it.
func nextApply(f wire.View) string {
	if f.InDoubt {
		return `in doubt (see "fix")`
	}
	if (engine.Verdict{Kind: f.Kind, NextApply: f.NextApply}).Replaces() {
		return string(f.NextApply) + " (replaces " + f.Address + ")"
	}
	return string(f.NextApply)
}

func statusText(f wire.View) string {
	words := string(f.Status)
	if f.Status == engine.Pending {
		words += " (" + string(f.Reason) + ")"
	}
	if f.Absorbed {
		words += ", absorbed"
	}
	if f.Actor.Principal != "" {
		words += ", by " + f.Actor.Principal
	}
	return words
}

// summary counts what is open. It starts with nothing if there is no drift or violation.
func summary(t query.Tally, nothing string) string {
	counts, others := t.Open, t.Others
	var urgent []string
	if n := counts[engine.Drift]; n > 0 {
		urgent = append(urgent, plural.Of(n, "finding")+" of drift")
	}
	if n := counts[engine.Violation]; n > 0 {
		urgent = append(urgent, plural.Of(n, "violation"))
	}
	text := cmp.Or(strings.Join(urgent, ", "), nothing)
	if n := counts[engine.Info]; n > 0 {
		text += fmt.Sprintf(", %d for information", n)
	}
	if others > 0 {
		text += fmt.Sprintf(", %d pending or muted", others)
	}
	if t.Hidden > 0 {
		text += " (see --all)"
	}
	return text + "."
}

func exitFor(t query.Tally) error {
	if t.NeedsAction() {
		return drifted
	}
	return nil
}

// examples is how many of a kind a warning names.
const examples = 10

// warnUnwatched names each type and map that is not watched.
func (c *cli) warnUnwatched(prefix string, unsupported map[string]int, unwatched iac.Unwatched) {
	mapsOf := map[string][]string{}
	for _, m := range unwatched {
		mapsOf[m.Type] = append(mapsOf[m.Type], m.Map)
		if unsupported[m.Type] == 0 {
			c.warnf("%sunwatched map %s of %s: %s", prefix, m.Map, m.Type, plural.Of(m.Resources, "resource"))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(unsupported)) {
		var named string
		if len(mapsOf[kind]) > 0 {
			named = " (" + strings.Join(mapsOf[kind], ", ") + ")"
		}
		c.warnf("%sunsupported type %s: %s not watched%s", prefix, kind, plural.Of(unsupported[kind], "resource"), named)
	}
}

// warnCoverage names the resources that match no asset, and those that a rename would replace.
func (c *cli) warnCoverage(prefix string, unmatched []iac.Unmatched, renames []iac.Rename) {
	for _, u := range unmatched[:min(len(unmatched), examples)] {
		c.warnf("%s%s is unmatched: %s", prefix, u.Address, u.Reason)
	}
	if more := len(unmatched) - examples; more > 0 {
		c.warnf("%s%d more are unmatched; --format json lists them", prefix, more)
	}
	for _, r := range renames {
		c.warnf("%s%s would be deleted and created again as %s, only because its name in code changed. To keep it:\n%s", prefix, r.From, r.To, r.Fix)
	}
}

func (c *cli) warnEncrypted(source string, addresses []string) {
	if len(addresses) > 0 {
		c.warnf("%s: the encrypted values of %s, such as %s, cannot be compared; export the stack with --show-secrets",
			source, plural.Of(len(addresses), "resource"), addresses[0])
	}
}
