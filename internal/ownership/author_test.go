package ownership_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// edited is the bucket's labels with another env.
const edited = "env=dev team=core"

func ofOperation(c ownership.Call, failed bool) ownership.Call {
	c.Operation, c.Failed = "operation-1", failed
	return c
}

func TestWhoTheAuthorIs(t *testing.T) {
	const unknown, tool, other, provider = ownership.UnknownAuthor, ownership.StacksTool, ownership.SomeoneElse, ownership.SomeProvider
	inRun := func(c ownership.Call) func(*story) { return func(s *story) { s.locks(); s.sets(c, edited) } }
	appliedByCI := func(c ownership.Call) func(*story) {
		return func(s *story) { s.runs["billing"].Appliers = []string{"ci"}; inRun(c)(s) }
	}
	for _, row := range []struct {
		name string
		tell func(*story)
		want ownership.Author
	}{
		{"a person", func(s *story) { s.sets(person, edited) }, other},
		{"a person in a run", inRun(person), other},
		{"Terraform in a run", inRun(terraform), tool},
		{"Pulumi in a run", inRun(pulumi), tool},
		{"Config Connector in a run", inRun(caller("robot", "config-connector")), other},
		{"Crossplane in a run", inRun(caller("robot", "crossplane")), other},
		{"a script with the applier's account", appliedByCI(caller("ci", "")), other},
		{"Terraform in no run", func(s *story) { s.sets(terraform, edited) }, provider},
		{"Terraform in a known refresh", func(s *story) { s.starts("billing", ownership.RefreshRun); s.sets(terraform, edited) }, provider},
		{"Terraform in the run of a stack with no claim", func(s *story) { s.starts("web", ownership.UnknownRun); s.sets(terraform, edited) }, provider},
		{"Terraform under a stale lock", func(s *story) { s.starts("billing", ownership.StaleRun); s.sets(terraform, edited) }, tool},
		{"Terraform before the run, and in it", func(s *story) { s.calls(terraform); inRun(terraform)(s) }, provider},
		{"Terraform in a run that is heard of late", func(s *story) {
			start := s.now
			s.sets(terraform, edited)
			s.runs["billing"].List = []ownership.Run{{Start: start, End: s.now}}
			s.judge()
		}, tool},
		{"Terraform just before a hold, by the runner's clock", func(s *story) {
			s.sets(terraform, edited)
			s.runs["billing"].List = []ownership.Run{{Start: s.now.Add(20 * time.Second), End: s.now.Add(time.Hour), Hold: true}}
			s.judge()
		}, tool},

		{"a lost entry", inRun(nobody), unknown},
		{"a lost entry after a person's earlier change", func(s *story) { s.sets(person, "env=prod team=web"); s.sets(nobody, "env=dev team=web") }, unknown},
		{"a lost entry before a person's later call", func(s *story) { s.sets(nobody, edited); s.calls(person) }, unknown},
		{"a deletion's entry for a change of labels", func(s *story) { c := person; c.IsDelete = true; s.calls(c); s.sets(nobody, edited) }, unknown},
		{"mixed entries", func(s *story) { s.locks(); s.calls(terraform); s.sets(person, edited) }, unknown},
		{"mixed entries, the other way round", func(s *story) { s.locks(); s.calls(person); s.sets(terraform, edited) }, unknown},
		{"two people", func(s *story) { s.calls(caller("bob", "console")); s.sets(person, edited) }, other},
		{"a person after the tool's own change", func(s *story) { s.locks(); s.sets(terraform, "env=test team=core"); s.sets(person, edited) }, other},
		{"a repeated entry", func(s *story) { c := s.dated(person); s.hears(c); s.sees(s.changes(edited)); s.hears(c) }, other},
		{"an entry that is six days late", func(s *story) {
			c := s.dated(person)
			s.sees(s.changes(edited))
			s.pass(6 * 24 * time.Hour)
			s.hears(c)
		}, other},
		{"a late entry that makes them mixed", func(s *story) { s.locks(); c := s.dated(person); s.sets(terraform, edited); s.hears(c) }, unknown},

		{"a failed call alone", inRun(ofOperation(person, true)), unknown},
		{"a person's failed operation beside the tool's call", func(s *story) {
			s.locks()
			s.calls(ofOperation(person, false))
			s.sets(terraform, edited)
			s.calls(ofOperation(person, true))
		}, tool},
		{"a failure that is heard of before its start", func(s *story) {
			s.locks()
			start := s.dated(ofOperation(person, false))
			s.calls(ofOperation(person, true))
			s.hears(start)
			s.sets(terraform, edited)
		}, tool},
		{"a long operation that ends after its change", func(s *story) { inRun(ofOperation(terraform, false))(s); s.calls(ofOperation(terraform, false)) }, tool},
		{"a long operation with a view in its middle", func(s *story) {
			s.sets(ofOperation(person, false), s.cloud)
			s.sets(nobody, edited)
			s.calls(ofOperation(person, false))
		}, other},
		{"a person after the last entry of the tool's long operation", func(s *story) {
			s.locks()
			s.sets(ofOperation(terraform, false), "env=test team=core")
			s.calls(ofOperation(terraform, false))
			s.sets(person, edited)
		}, other},

		{"no user agent, and no earlier apply", inRun(ciWithoutAgent), unknown},
		{"no user agent, by the applier", appliedByCI(ciWithoutAgent), tool},
		{"no user agent, by another principal", appliedByCI(annWithoutAgent), other},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := newStory(t)
			row.tell(s)
			live := s.Timelines.Of(key("env")).Live
			if got := live[len(live)-1].Author; got != row.want {
				t.Errorf("the author is %q, want %q", got, row.want)
			}
		})
	}
}

func TestAnOperationsEntriesShareItsCaller(t *testing.T) {
	for name, order := range map[string][]int{"in order": {0, 1, 1, 0}, "the last first": {1, 0, 1, 0}} {
		s := newStory(t)
		entries := []ownership.Call{s.dated(ofOperation(terraform, false)), s.dated(ofOperation(nobody, false))}
		for _, i := range order {
			s.AddCall(entries[i], s.now)
		}
		if len(s.Calls) != 2 || s.Calls[1].Actor != terraform.Actor || !s.Calls[1].HasAgent {
			t.Errorf("%s: %+v", name, s.Calls)
		}
	}
}

func TestARepeatedEntryIsKeptOnce(t *testing.T) {
	s := newStory(t)
	entry := s.dated(person)
	if !s.AddCall(entry, s.now) || s.AddCall(entry, s.now.Add(time.Hour)) || len(s.Calls) != 1 {
		t.Errorf("calls: %+v", s.Calls)
	}
}

func TestWhoHasAppliedAStack(t *testing.T) {
	creates := func(callers ...ownership.Call) func(*story) {
		return func(s *story) {
			s.locks()
			for _, c := range callers {
				s.calls(c)
			}
			s.sets(nobody, edited)
			s.finishes()
		}
	}
	for _, row := range []struct {
		name string
		tell func(*story)
		want []string
	}{
		{"a provider in a run", func(s *story) { s.begin().locks(); s.sets(terraform, edited) }, []string{"ci"}},
		{"one that is listed already", func(s *story) { s.runs["billing"].Appliers = []string{"ci"}; creates(terraform)(s) }, nil},
		{"a provider in no run", func(s *story) { s.begin().sets(terraform, edited) }, nil},
		{"a provider in a known refresh", func(s *story) { s.begin().starts("billing", ownership.RefreshRun); s.sets(terraform, edited) }, nil},
		{"a person in a run", func(s *story) { s.begin().locks(); s.sets(person, edited) }, nil},
		{"no user agent, on a resource that was there", func(s *story) { creates(annWithoutAgent)(s.begin()) }, nil},
		{"no user agent, creating the resource", creates(ciWithoutAgent), []string{"ci"}},
		{"no user agent, and two callers", creates(ciWithoutAgent, annWithoutAgent), nil},
		{"no user agent, on a resource that the run imports", func(s *story) { s.sets(nobody, "env=prod"); creates(annWithoutAgent)(s) }, nil},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := emptyStory(t)
			row.tell(s)
			if got := s.NewAppliers("billing", *s.runs["billing"]); !slices.Equal(got, row.want) {
				t.Errorf("the new appliers are %q, want %q", got, row.want)
			}
		})
	}
}
