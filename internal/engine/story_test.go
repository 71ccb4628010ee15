package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// reporter is a test or a property check.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A story is the life of one resource. Stacks and the cloud act in turn, a second apart, and the
// record is judged and stored after each act.
//
// A map is written as "env=prod empty= platform:org=acme id=?": a key may follow its owner, and
// "?" is a value known only after apply.
type story struct {
	engine.Conditions
	t      reporter
	record *engine.Record
	cloud  *cloud

	notices []engine.Notice // since the story last looked
	history []engine.Interval
}

const (
	bucketType = "storage.googleapis.com/Bucket"
	topicType  = "pubsub.googleapis.com/Topic" // no real sample confirms its path
	sqlType    = "sqladmin.googleapis.com/Instance"

	labels = label.FieldLabels
	week   = 7 * 24 * time.Hour
)

// newStory starts the story of a bucket, with no grace.
func newStory(t reporter) *story {
	s := &story{t: t, record: &engine.Record{}}
	s.Now, s.Policy, s.Stacks = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC), policy.Default(), map[string]engine.Activity{}
	s.cloud = &cloud{story: s, name: "//storage.googleapis.com/invoices", assetType: bucketType}
	return s
}

// passes lets time go by, and judges.
func (s *story) passes(d time.Duration) {
	s.t.Helper()
	s.Now = s.Now.Add(d)
	out := engine.Judge(s.record, s.Conditions)
	if out.Notice != nil {
		s.notices = append(s.notices, *out.Notice)
	}
	s.history = append(s.history, out.Ended...)

	stored := s.json(s.record)
	s.record = &engine.Record{}
	if err := json.Unmarshal([]byte(stored), s.record); err != nil {
		s.t.Fatalf("the record cannot be read back: %v", err)
	}
	s.record.Fold()
}

func (s *story) act(do func()) {
	s.t.Helper()
	s.Now = s.Now.Add(time.Second)
	do()
	s.passes(0)
}

func (s *story) json(v any) string {
	s.t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		s.t.Fatalf("%v", err)
	}
	return string(text)
}

func (s *story) adopts(policyFile string) {
	s.t.Helper()
	p, err := policy.Parse([]byte(policyFile))
	if err != nil {
		s.t.Fatalf("%v", err)
	}
	s.act(func() { s.Policy = p })
}

func (s *story) accepts(key string) {
	s.t.Helper()
	s.act(func() {
		s.record.Accept(func(f engine.Finding) bool { return f.Key == key }, engine.Terms{Reason: "agreed", At: s.Now})
	})
}

// expect asserts every finding: the standing ones, then the pending.
func (s *story) expect(want ...string) {
	s.t.Helper()
	s.same("findings", s.findings(), want)
}

func (s *story) findings() (got []string) {
	for _, f := range slices.Concat(s.record.Findings, s.record.Pending) {
		got = append(got, describe(f))
	}
	return got
}

// announced asserts every notice since it was last called.
func (s *story) announced(want ...string) {
	s.t.Helper()
	var got []string
	for _, n := range s.notices {
		got = append(got, string(n.Type))
	}
	s.notices = nil
	s.same("notices", got, want)
}

// because asserts the reason for a key's verdict.
func (s *story) because(key string, want engine.Reason) {
	s.t.Helper()
	var got []string
	for _, v := range engine.Compare(s.record, s.Conditions) {
		if v.Key == key {
			got = append(got, string(v.Reason))
		}
	}
	s.same("reason for "+key, got, []string{string(want)})
}

func (s *story) same(what string, got, want []string) {
	s.t.Helper()
	if !slices.Equal(got, want) {
		s.t.Fatalf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// describe gives "KEY: EXPECTED → ACTUAL (OWNER, SEVERITY, NEXT APPLY)".
func describe(f engine.Finding) string {
	key := cmp.Or(f.Key, "resource")
	if f.Status == engine.Pending {
		return fmt.Sprintf("%s: pending (%s)", key, f.Reason)
	}
	what := show(f.Expected) + " → " + show(f.Actual)
	if f.Kind == engine.Deleted || f.Kind == engine.Conflict {
		what = string(f.Kind)
	}
	text := fmt.Sprintf("%s: %s (%s, %s, %s)", key, what, f.Owner, f.Severity, f.NextApply)
	if f.Absorbed {
		text += " absorbed"
	}
	if f.Status == engine.Muted {
		text += " muted"
	}
	return text
}

func show(s label.Slot) string {
	if !s.Present {
		return "absent"
	}
	return cmp.Or(s.Value.String(), "empty")
}

func entries(text string) map[string]ownership.Entry {
	keys := map[string]ownership.Entry{}
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
		e := ownership.Entry{Value: label.ValueOf(value), Owner: label.User}
		if owner, rest, ok := strings.Cut(key, ":"); ok {
			key, e.Owner = rest, label.Owner(owner)
		}
		if value == "?" {
			e.Value, e.Unknown = "", true
		}
		keys[key] = e
	}
	return keys
}

func values(text string) label.Labels {
	all := label.Labels{}
	for key, e := range entries(text) {
		all[key] = e.Value
	}
	return all
}

// cloud is the resource as it really is, and its feed.
type cloud struct {
	story           *story
	name, assetType string
	labels          label.Labels // nil while it does not exist
	changed         time.Time
}

// changes changes the resource, and returns the event without delivering it.
func (c *cloud) changes(to label.Labels) ownership.Observation {
	c.story.Now = c.story.Now.Add(time.Second)
	o := ownership.Observation{Name: c.name, AssetType: c.assetType, Time: c.story.Now, Deleted: to == nil}
	if c.labels != nil {
		o.PriorTime = c.changed
		o.Prior = map[label.Field]label.Labels{labels: c.labels}
	}
	c.labels, c.changed = to, o.Time
	if to != nil {
		o.Maps = map[label.Field]label.Labels{labels: to}
	}
	return o
}

func (c *cloud) delivers(o ownership.Observation) {
	c.story.t.Helper()
	c.story.act(func() { c.story.record.Observe(o, c.story.Now) })
}

func (c *cloud) shows(text string) { c.delivers(c.changes(values(text))) }
func (c *cloud) deletes()          { c.delivers(c.changes(nil)) }

// isScanned reads the inventory, which repeats what the last event said.
func (c *cloud) isScanned() {
	s := c.story
	o := ownership.Observation{Name: c.name, AssetType: c.assetType, Time: c.changed}
	if c.labels == nil {
		s.act(func() { s.record.Missed(s.Now, s.Now) })
		return
	}
	o.Maps = map[label.Field]label.Labels{labels: c.labels}
	s.act(func() { s.record.Scanned(o, s.Now, s.Now) })
}

// stack is code that manages the resource, with a provider that has the given traits.
type stack struct {
	story         *story
	name, address string
	traits        ownership.Traits
	sensitive     label.Patterns
	ignore        ownership.Ignore

	keys     map[string]ownership.Entry // in its last state
	imported bool
	synced   bool
	running  ownership.FileKind // of the run that is under way, if any
	// outbox, if set, keeps states that would have been synced.
	outbox *[]ownership.File
}

// How providers treat a map.
var (
	additive      = ownership.Traits{SkipsEmpty: true}
	authoritative = ownership.Traits{Authoritative: true}
	bucket4x      = ownership.Traits{Authoritative: true, OnlyIfSet: true, MissesLoneEmpty: true, Hidden: label.Patterns{"goog-dataplex*"}}
)

func (s *story) stack(name string, traits ownership.Traits) *stack {
	return &stack{story: s, name: name, address: "google_storage_bucket.invoices", traits: traits}
}

func (k *stack) file(kind ownership.FileKind, decls []ownership.Declaration) ownership.File {
	return ownership.File{
		Kind: kind, Stack: k.name, Tool: ownership.Terraform, Declarations: decls, First: !k.synced, Complete: true,
		Ignores: ownership.Ignores{k.address: {labels: k.ignore}},
	}
}

func (k *stack) sends(f ownership.File) {
	k.story.act(func() { k.story.record.Learn(f, k.story.Now) })
}

// runs does things under a lock, a minute after whatever came before. The states that they write are
// dated, and of the given kind.
func (k *stack) runs(kind ownership.FileKind, do func()) {
	s := k.story
	s.Now = s.Now.Add(time.Minute)
	a := s.Stacks[k.name]
	run := ownership.Run{Start: s.Now, End: s.Now.Add(time.Hour)}
	if kind == ownership.RefreshedState {
		run.Kind = ownership.RefreshRun
	}
	a.SeesLocks, a.LockedUntil, a.Runs.List = true, run.End, append(a.Runs.List, run)
	s.Stacks[k.name], k.running = a, kind
	do()
	a.LockedUntil, a.Runs.List[len(a.Runs.List)-1].End, k.running = time.Time{}, s.Now, ""
	k.is(a)
}

func (k *stack) declaration(action ownership.Action, declared ...ownership.Declared) []ownership.Declaration {
	for i := range declared {
		declared[i].Field, declared[i].Traits, declared[i].Sensitive = labels, k.traits, k.sensitive
	}
	c := k.story.cloud
	return []ownership.Declaration{{
		Name: c.name, AssetType: c.assetType, Address: k.address, Block: k.address, Action: action, Imported: k.imported, Maps: declared,
	}}
}

// state makes a state of the keys, from a tool that saw the given live map.
func (k *stack) state(keys map[string]ownership.Entry, seen label.Labels) []ownership.Declaration {
	for name, e := range keys {
		e.Unsent = !k.traits.Authoritative && e.Value == "" && seen.Slot(name) != label.Holding("")
		keys[name] = e
	}
	k.keys = keys
	return k.declaration("", ownership.Declared{Keys: keys, Seen: seen})
}

// outcome returns the live map after an apply of the keys.
func (k *stack) outcome(keys map[string]ownership.Entry) label.Labels {
	after := label.Labels{}
	for name, value := range k.story.cloud.labels {
		if _, owned := k.keys[name]; !owned && !k.traits.Authoritative {
			after[name] = value
		}
	}
	for name, e := range keys {
		if e.Value != "" || !k.traits.SkipsEmpty {
			after[name] = e.Value
		}
	}
	return after
}

func (k *stack) syncs(decls []ownership.Declaration) {
	f := k.file(cmp.Or(k.running, ownership.State), decls)
	if k.running != "" {
		k.story.Now = k.story.Now.Add(time.Second)
		f.Written = k.story.Now
	}
	if k.outbox != nil {
		*k.outbox = append(*k.outbox, f)
	} else {
		k.sends(f)
	}
	k.synced = true
}

// writes syncs the state of an apply whose event has not come, or has come already.
func (k *stack) writes(text string) {
	k.syncs(k.state(entries(text), k.outcome(entries(text))))
}

// applies is a whole apply: its state, and then its event.
func (k *stack) applies(text string) {
	after := k.outcome(entries(text))
	k.syncs(k.state(entries(text), after))
	k.story.cloud.delivers(k.story.cloud.changes(after))
}

// vouches syncs the last state again, as that of a full and successful apply.
func (k *stack) vouches() {
	k.sends(k.file(ownership.AppliedState, k.state(k.keys, k.story.cloud.labels)))
}

// refreshes copies the cloud into the state: all of it, or on an additive map the owned keys.
func (k *stack) refreshes() {
	live, keys := k.story.cloud.labels, maps.Clone(k.keys)
	if live == nil || keys == nil {
		k.drops()
		return
	}
	if k.traits.Authoritative {
		clear(keys)
		for name := range live {
			keys[name] = ownership.Entry{Owner: label.User}
		}
	}
	for name, e := range keys {
		keys[name] = ownership.Entry{Value: live[name], Owner: e.Owner}
	}
	k.syncs(k.state(keys, live))
}

// imports takes the resource into the state, owning nothing.
func (k *stack) imports() {
	k.imported = true
	k.syncs(k.state(entries(""), k.story.cloud.labels))
	k.imported = false
}

func (k *stack) drops() {
	k.keys = nil
	k.syncs(nil)
}

func (k *stack) proposes(decls []ownership.Declaration) {
	k.sends(k.file(ownership.Plan, decls))
}

// plans syncs a plan that has seen the cloud and would leave the keys.
func (k *stack) plans(text string) {
	k.proposes(k.declaration(ownership.Keep, ownership.Declared{Keys: entries(text), Seen: k.story.cloud.labels}))
}

// is sets what the stack's locks say.
func (k *stack) is(a engine.Activity) { k.story.act(func() { k.story.Stacks[k.name] = a }) }
