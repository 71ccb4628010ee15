package report_test

import (
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/cli/report"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

func TestTheCensusLeadsToItsResources(t *testing.T) {
	having := func(name, key string, value label.Slot) estate.Resource {
		r := bucket(name)
		r.Keys = []engine.Verdict{fine(key, label.User, value, value, engine.Complies)}
		return labelled(r)
	}
	e := estateOf(
		having("one", "cost-center", holding("a&b c")), having("two", "cost-center", holding("a&b c")),
		having("three", "cost-center", holding("ABC")), having("four", "costcenter", holding("")),
		having("five", "cost-center", holding("hunter2").Redacted()), labelled(bucket("lacks", missing("costcenter"))), bucket("unseen"),
	)
	if strings.Contains(render(t, report.HTML, e), "sealed") {
		t.Error("the page has the hash of a sensitive value")
	}
	b := open(t, e)
	b.navigates(func() { b.click(`header a[href="#labels"]`) })
	b.shows("main", "on 6 resources. The labels of 1 more are not known.")
	b.shows("#spellings", "A key cost-center (4), costcenter (1)", `A value of cost-center "a&b c" (2), "ABC" (1)`)
	b.shows("#census", `cost-center 4 66% user "a&b c" (2), (sensitive) (1), "ABC" (1)`, `costcenter 1 16% user "" (1)`)

	for link, want := range map[string]string{
		`[href$="has=cost-center"]`: "4 of 7 resources", `[href*="value=a"]`: "2 of 7 resources", `[href$="value="]`: "1 of 7 resources",
	} {
		b.navigates(func() { b.click("#census a" + link) })
		b.shows("main", want)
		b.visit("#labels")
	}
}
