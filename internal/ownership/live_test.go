package ownership_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/seeded"
)

// gone stands in for the map of a resource that does not exist.
const gone = "(gone)"

func event(at int, prior, current string) ownership.Observation {
	o := ownership.Observation{Name: "//storage.googleapis.com/invoices", Time: minute(at), Deleted: current == gone}
	if current != gone {
		o.Maps = map[label.Field]label.Labels{labels: parse(current)}
	}
	if prior != gone {
		o.PriorTime = minute(at - 1)
		o.Prior = map[label.Field]label.Labels{labels: parse(prior)}
	}
	return o
}

func shows(r *ownership.Ledger, want string) bool {
	if want == gone {
		return r.Live.Deleted && r.Live.Maps == nil
	}
	return !r.Live.Deleted && maps.Equal(r.Live.Maps[labels], parse(want))
}

func TestTheNewestEventWinsInAnyOrder(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		history := rapid.SliceOfN(rapid.SampledFrom([]string{"env=prod", "env=dev", "", gone}), 1, 7).Draw(t, "history")
		var events []ownership.Observation
		last := gone
		for at, current := range history {
			events, last = append(events, event(at, last, current)), current
		}
		repeats := rapid.SliceOfN(rapid.SampledFrom(events), 0, 4).Draw(t, "repeats")

		r := &ownership.Ledger{}
		for _, o := range rapid.Permutation(slices.Concat(events, repeats)).Draw(t, "order") {
			r.Observe(o, minute(10))
		}
		if !shows(r, last) {
			t.Fatalf("the record shows %+v, want %q", r.Live, last)
		}
		for _, o := range events {
			if r.Observe(o, minute(11)) {
				t.Fatalf("a repeat of the event at %v changed the record", o.Time)
			}
		}
	})
}

func TestWhichEventsChangeARecord(t *testing.T) {
	unreadable := event(6, gone, "")
	unreadable.Maps = nil
	for _, c := range []struct {
		name    string
		event   ownership.Observation
		changes bool
		shows   string
	}{
		{"one that left the labels alone", event(6, "env=prod", "env=prod"), false, "env=prod"},
		{"one without data", unreadable, false, "env=prod"},
		{"an older one, which is history", event(4, "env=prod", gone), true, "env=prod"},
		{"one that came back from elsewhere", event(6, "env=dev", "env=prod"), true, "env=prod"},
		{"one of the same instant that follows on", event(5, "env=prod", "env=dev"), true, "env=dev"},
		{"one of the same instant that led here", event(5, "env=test", "env=dev"), false, "env=prod"},
		{"a deletion of the same instant", event(5, "env=prod", gone), true, gone},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := &ownership.Ledger{}
			r.Observe(event(5, gone, "env=prod"), minute(5))
			changed := r.Observe(c.event, minute(7))
			if changed != c.changes || !shows(r, c.shows) {
				t.Errorf("changed is %t and the record shows %+v; want %t and %q", changed, r.Live, c.changes, c.shows)
			}
		})
	}
}

func TestAScanThatMissesAResource(t *testing.T) {
	r, created := &ownership.Ledger{}, event(5, gone, "env=prod")
	r.Observe(created, minute(5))
	const lag = ownership.InventoryLag
	r.Missed(minute(4).Add(lag), minute(6).Add(lag))
	if !shows(r, "env=prod") {
		t.Error("a scan whose inventory may be older than the resource deleted it")
	}
	r.Missed(minute(7).Add(lag), minute(7).Add(lag))
	if !shows(r, gone) {
		t.Error("a later scan did not delete it")
	}
	r.Scanned(created, minute(8).Add(lag), minute(8).Add(lag))
	if !shows(r, "env=prod") {
		t.Error("a scan that saw it again did not bring it back")
	}
}

func TestADateInTheFutureFreezesNothing(t *testing.T) {
	r, future := &ownership.Ledger{}, event(0, gone, "env=dev")
	future.Time = minute(0).AddDate(50, 0, 0)
	r.Observe(event(1, gone, "env=prod"), minute(1))
	r.Observe(future, minute(2))
	if !shows(r, "env=dev") {
		t.Error("it was not taken as of its arrival")
	}
	r.Observe(event(3, "env=dev", "env=prod"), minute(3))
	if !shows(r, "env=prod") {
		t.Error("a later event was ignored")
	}
}
