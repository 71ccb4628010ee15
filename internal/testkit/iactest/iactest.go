// Package iactest lets the readers' tests state a whole document in a few lines.
package iactest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
)

// AnyOrder compares declarations whatever their order.
var AnyOrder = cmpopts.SortSlices(func(a, b ownership.Declaration) bool { return a.Address+a.Name < b.Address+b.Name })

// Read reads a document as written and with its members sorted, as `jq -S` leaves them, and
// requires the two to agree.
func Read(t *testing.T, text string) *iac.Document {
	t.Helper()
	doc, err := reader.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	var tree any
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		t.Fatal(err)
	}
	sorted, err := json.Marshal(tree)
	if err != nil {
		t.Fatal(err)
	}
	again, err := reader.Read(strings.NewReader(string(sorted)))
	if err != nil {
		t.Fatalf("with sorted members: %v", err)
	}
	if diff := cmp.Diff(doc, again, AnyOrder); diff != "" {
		t.Errorf("sorting the members changes the document:\n%s", diff)
	}
	return doc
}

// Expect requires the document's Lines to be want.
func Expect(t *testing.T, doc *iac.Document, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, Lines(doc)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Lines describes a document: a line for each resource, then one for each of its maps that says
// anything, and then whatever else was found.
func Lines(doc *iac.Document) (lines []string) {
	for _, d := range doc.Resources {
		name := d.Name
		if d.Object != nil {
			name = words(d.Object.Path, d.UID, d.Object.Provider)
		} else if name == "" {
			name = d.UID
		}
		lines = append(lines, words(string(d.Action), name, when(d.Imported, "imported"), when(d.Inline, "inline")))
		for _, m := range d.Maps {
			if m.Unknown || len(m.Keys) > 0 || len(m.Seen) > 0 {
				lines = append(lines, "  "+Map(m))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Unsupported)) {
		lines = append(lines, fmt.Sprint("unsupported ", name, " ", doc.Unsupported[name]))
	}
	for _, u := range doc.Unmatched {
		cause, _, _ := strings.Cut(u.Reason, ";")
		lines = append(lines, "unmatched "+u.Address+": "+cause)
	}
	for _, r := range doc.Renames {
		lines = append(lines, "rename "+strings.Join(strings.Fields(r.Fix), " "))
	}
	for _, p := range doc.Projects {
		lines = append(lines, words("project", p.ID, p.Number))
	}
	return lines
}

// Map describes a map. An owner other than the user follows its key's value, in parentheses.
func Map(m ownership.Declared) string {
	parts := []string{string(m.Field) + ":", when(m.Traits.Authoritative, "authoritative"), when(m.Traits.Partial, "partial"), when(m.Unknown, "unknown")}
	for _, key := range slices.Sorted(maps.Keys(m.Keys)) {
		e := m.Keys[key]
		parts = append(parts, key+"="+string(e.Value)+when(e.Unknown, "?")+when(e.Unsent, "(unsent)")+when(e.Owner != label.User, "("+string(e.Owner)+")"))
	}
	return words(append(parts,
		when(m.Seen != nil, fmt.Sprint("seen", slices.Sorted(maps.Keys(m.Seen)))),
		when(m.Sensitive != nil, fmt.Sprint("sensitive", m.Sensitive)),
	)...)
}

// Fuzz requires every input that is accepted to yield declarations that can be acted on.
func Fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := reader.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, d := range doc.Resources {
			_, listed := catalog.Asset(d.AssetType)
			identifiedOneWay := (d.Name == "") != (d.Object == nil && d.UID == "")
			actionOnlyInPlan := doc.Plan == (d.Action != "")
			valid := listed && identifiedOneWay && actionOnlyInPlan
			if !valid {
				t.Errorf("unusable declaration %+v", d)
			}
			for _, m := range slices.Concat(d.Maps, d.Stored) {
				if m.Unknown && len(m.Keys) > 0 {
					t.Errorf("%s: an unknown map has keys", d.Address)
				}
			}
		}
	})
}

func when(condition bool, word string) string {
	if condition {
		return word
	}
	return ""
}

func words(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(word string) bool { return word == "" }), " ")
}
