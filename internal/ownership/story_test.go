package ownership_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// The callers. The last two use a service whose entries have no user agent.
var (
	terraform       = caller("ci", "terraform")
	pulumi          = caller("ci", "pulumi")
	person          = caller("ann", "gcloud")
	nobody          = ownership.Call{} // its entry is lost
	ciWithoutAgent  = ownership.Call{Actor: ownership.Actor{Principal: "ci"}}
	annWithoutAgent = ownership.Call{Actor: ownership.Actor{Principal: "ann"}}
)

func caller(principal, tool string) ownership.Call {
	return ownership.Call{Actor: ownership.Actor{Principal: principal, Tool: tool}, HasAgent: true}
}

func key(name string) label.Ref { return label.Ref{Field: labels, Key: name} }

// story is what happens to one bucket of the stack "billing". Each step takes a minute.
type story struct {
	*testing.T
	ownership.Ledger
	now  time.Time
	runs map[string]*ownership.Runs
	// cloud is the live map since changed.
	cloud   string
	changed time.Time
	// ignores is what the code was last read to ignore.
	ignores       ownership.Ignores
	authoritative bool
}

func emptyStory(t *testing.T) *story {
	return &story{T: t, now: minute(0), cloud: gone, runs: map[string]*ownership.Runs{"billing": {}, "web": {}}}
}

// newStory begins an hour after "env=prod team=core" was applied.
func newStory(t *testing.T) *story { return emptyStory(t).begin() }

func (s *story) begin() *story {
	s.sets(nobody, "env=prod team=core")
	s.writes(ownership.State, s.cloud, func(f *ownership.File) { f.First = true })
	s.pass(time.Hour)
	return s
}

func (s *story) pass(d time.Duration) { s.now = s.now.Add(d) }

// judge does to the ledger what the engine does after each message.
func (s *story) judge() {
	s.Trace(func(stack string) ownership.Runs { return *s.runs[stack] }, func(key string) bool { return strings.HasPrefix(key, "goog-") })
	s.Trim(s.now)
}

// dated returns the entry of a call that is made now.
func (s *story) dated(c ownership.Call) ownership.Call {
	s.pass(time.Minute)
	c.Time = s.now
	return c
}

func (s *story) hears(c ownership.Call) {
	if c.Actor != nobody.Actor {
		s.AddCall(c, s.now)
		s.judge()
	}
}

func (s *story) calls(c ownership.Call) { s.hears(s.dated(c)) }

// changes changes the cloud, and returns the feed's message.
func (s *story) changes(to string) ownership.Observation {
	s.pass(time.Second)
	o := event(0, s.cloud, to)
	o.Time, o.PriorTime = s.now, s.changed
	s.cloud, s.changed = to, s.now
	return o
}

func (s *story) sees(o ownership.Observation) {
	s.Observe(o, s.now)
	s.judge()
}

// sets changes the cloud, and delivers the entry and then the feed's message.
func (s *story) sets(c ownership.Call, to string) {
	c.IsDelete = to == gone
	s.calls(c)
	s.sees(s.changes(to))
}

func (s *story) starts(stack string, kind ownership.RunKind) {
	s.pass(time.Minute)
	s.runs[stack].List = append(s.runs[stack].List, ownership.Run{Start: s.now, End: s.now.Add(3 * time.Hour), Kind: kind})
	s.judge()
}

func (s *story) locks() { s.starts("billing", ownership.UnknownRun) }

func (s *story) lastRun() *ownership.Run {
	list := s.runs["billing"].List
	return &list[len(list)-1]
}

func (s *story) ends(finished bool) {
	s.pass(time.Minute)
	s.lastRun().End, s.lastRun().Finished = s.now, finished
	s.judge()
}

func (s *story) unlocks() { s.ends(true) }
func (s *story) dies()    { s.ends(false) }

// writes reads a file that declares some keys, and has seen the cloud.
func (s *story) writes(kind ownership.FileKind, keys string, adjust ...func(*ownership.File)) {
	s.pass(time.Minute)
	d := block("a", keys)
	d.Maps[0].Seen, d.Maps[0].Traits.Authoritative = parse(s.cloud), s.authoritative
	f := ownership.File{Kind: kind, Stack: "billing", Tool: ownership.Terraform, Declarations: []ownership.Declaration{d}, Ignores: s.ignores, Written: s.now}
	if f.IsPlan() {
		f.Written, f.Planned, f.Complete, f.Declarations[0].Action = time.Time{}, s.now, true, ownership.Keep
	}
	for _, change := range adjust {
		change(&f)
	}
	s.Learn(f, s.now)
	s.judge()
}

// finishes writes a state of unknown kind that declares all of the cloud, and ends the run.
func (s *story) finishes() {
	s.writes(ownership.State, s.cloud)
	s.unlocks()
}

// refreshes is a whole run of unknown kind that only copies the cloud.
func (s *story) refreshes() {
	s.locks()
	s.finishes()
}

// waitsOut lets all the waits for a key's mismatch pass.
func (s *story) waitsOut(name string) {
	s.SetWaitedOut(s.mismatch(name), s.now.Add(ownership.InventoryLag), s.now)
	s.pass(ownership.InventoryLag + time.Minute)
}

func (s *story) mismatch(name string) ownership.Mismatch {
	s.Helper()
	m, differs := s.Mismatch(key(name))
	if !differs {
		s.Fatalf("%s is as expected, and should differ", name)
	}
	return m
}

// wantExpected checks all that the code is taken to want.
func (s *story) wantExpected(keys string) {
	s.Helper()
	expectClaims(s.T, &s.Ledger, "billing a: "+keys)
}

// wants is a story, and what the code should be taken to want after it.
type wants struct {
	name string
	tell func(*story)
	want string
}

func checkWants(t *testing.T, begin func(*testing.T) *story, rows []wants) {
	t.Helper()
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			s := begin(t)
			row.tell(s)
			s.wantExpected(row.want)
		})
	}
}
