// Package stacks stores what is known of each stack: its state's place and health, and its runs.
package stacks

import (
	"bytes"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

const (
	// UnreadLimit is how long a state that is still to be read holds back the stack's findings.
	UnreadLimit = 30 * time.Minute
	// lockedPoll is how often a tick polls a locked stack, in case the unlock's notification is lost.
	lockedPoll = 2 * time.Minute
	// idlePoll is the same for a stack of which nothing has been heard.
	idlePoll = 6 * time.Hour
)

// Stack is one state's document.
type Stack struct {
	Name    string `json:"name"`
	Lineage string `json:"lineage,omitzero"`
	Serial  int64  `json:"serial,omitzero"`
	// Synced is when a state was last read to its end, and Sync is the one being read now.
	Synced time.Time `json:"synced,omitzero"`
	Sync   *Sync     `json:"sync,omitzero"`
	// ClaimsDigest is a digest of which records the stack claims, or empty if that is in doubt.
	ClaimsDigest string   `json:"members,omitzero"`
	Coverage     Coverage `json:"coverage,omitzero"`
	// HasCode means that its ignores have been read, and Code is set if its labels have been too.
	HasCode bool  `json:"has_code,omitzero"`
	Code    *Code `json:"code,omitzero"`

	// Moved is set once the state has moved away, and until this place is written again.
	Moved *Move `json:"moved,omitzero"`
	// MovingFrom is the stack's former name, until all its records have the new one.
	MovingFrom string     `json:"moving_from,omitzero"`
	Vanished   *Vanishing `json:"vanished,omitzero"`

	// Location is set for a stack that has a source. Newest is its state as last seen there, and UnreadSince
	// the time since which that has been waiting to be read. Refused means that access was denied.
	Location    *statefile.Location `json:"location,omitzero"`
	Newest      statefile.Object    `json:"newest,omitzero"`
	Refused     bool                `json:"refused,omitzero"`
	UnreadSince time.Time           `json:"behind,omitzero"`
	// Workspace is what its source last called it. Name stays when a workspace is renamed.
	Workspace string `json:"workspace,omitzero"`
	// Earlier lists the states that are to be read before Newest, oldest first.
	Earlier []statefile.Object `json:"earlier,omitempty"`
	// LastPlan is the generation of the last plan that was read from the source.
	LastPlan int64 `json:"last_plan,omitzero"`
	// Polled is when a hosted service last answered a poll, and PollAt when the next is wanted, if out of turn.
	Polled time.Time `json:"polled,omitzero"`
	PollAt time.Time `json:"poll_at,omitzero"`
	// Failures counts the polls in a row that the service has failed for this stack alone.
	Failures int `json:"failures,omitzero"`

	// LastState is the last state that was read to its end.
	LastState StateVersion `json:"last_state,omitzero"`
	// Versions lists the states that were read or only noticed, oldest first.
	Versions []StateVersion `json:"versions,omitempty"`
	Locks    []TrackedRun   `json:"locks,omitempty"` // present ones, which have no End
	Holds    []TrackedRun   `json:"holds,omitempty"` // whose End is that of their lease
	Past     []TrackedRun   `json:"past,omitempty"`  // in order of End
	// Appliers lists the principals of its applies, which tell its calls where an entry has no user agent.
	Appliers []string `json:"appliers,omitempty"`
	// RunsKnownSince is the end of the newest run that Past or Versions no longer has room for.
	RunsKnownSince time.Time `json:"runs_known_since,omitzero"`

	Health

	doc store.Doc
	// fences holds the writes to fences that must be committed with the stack.
	fences []store.Write
}

// Health is what has been announced of a stack's state, or of a whole source.
type Health struct {
	Fault         *engine.StackHealth   `json:"fault,omitzero"`
	Sequence      int64                 `json:"sequence,omitzero"`
	Notifications alert.NotificationLog `json:"memory,omitzero"`
}

// Coverage is how much of the stack's last state is watched.
type Coverage struct {
	Resources      int             `json:"resources"`
	Unsupported    map[string]int  `json:"unsupported,omitempty"`
	Unwatched      iac.Unwatched   `json:"unwatched,omitempty"`
	Unmatched      []iac.Unmatched `json:"unmatched,omitempty"`
	UnmatchedCount int             `json:"unmatched_count,omitzero"`
	Skipped        []Skipped       `json:"skipped,omitempty"`
	// HasResources means that the state manages anything, watched or not.
	HasResources bool `json:"has_resources,omitzero"`
}

// Skipped is a resource whose record cannot be read or written.
type Skipped struct {
	Resource string `json:"resource"`
	Cause    string `json:"cause"`
}

// Ref returns a stack's document.
func Ref(name string) store.Ref { return docs.Ref(docs.Stacks, name) }

// Exists reports whether the stack was read from the store.
func (st *Stack) Exists() bool { return st.doc.Version != 0 }

// IsUnused reports whether the stack has no state, code or run under way, and nothing to be remembered for.
func (st *Stack) IsUnused() bool {
	hasState := !st.Synced.IsZero() || st.Sync != nil || st.Newest.Generation != 0
	isRunning := len(st.Holds)+len(st.Locks) > 0
	isHosted := st.Location != nil && st.Location.IsHosted()
	isRemembered := st.HasCode || st.Moved != nil || st.Fault != nil || isHosted
	return !hasState && !isRunning && !isRemembered
}

func (st *Stack) changed() bool { return !bytes.Equal(docs.Encode(st), st.doc.Body) }

// NeedsWrite reports whether the stack has changed, or must be given a new due time.
func (st *Stack) NeedsWrite(now time.Time) bool {
	overdue := !st.doc.Due.IsZero() && !st.doc.Due.After(now)
	return overdue || len(st.fences) > 0 || st.changed()
}

// Writes returns the writes that store the stack, and say when a tick should next look at it.
func (st *Stack) Writes(p *policy.Policy, now time.Time) []store.Write {
	index := store.Index{Due: st.nextPoll(p, now)}
	if st.Lineage != "" {
		index.Tags = []string{docs.Tag("lineage", st.Lineage)}
	}
	if at := st.Location; at != nil && at.IsHosted() {
		index.Tags = append(index.Tags, hostedTag(*at))
	}
	for _, hold := range st.Holds {
		index.Due = times.Earliest(index.Due, expiry(hold, p))
	}
	return append(slices.Clip(st.fences), docs.Put(st.doc, st, index))
}

func (st *Stack) nextPoll(p *policy.Policy, now time.Time) time.Time {
	switch {
	case st.Location == nil:
		return time.Time{}
	case !st.PollAt.IsZero():
		return st.PollAt
	case st.Sync != nil:
		return st.Sync.Lease
	case st.hasUnreadState():
		return now
	case st.Moved != nil:
		return now.Add(idlePoll)
	case st.IsLocked(p, now), st.Refused, st.Vanished != nil, st.MovingFrom != "":
		return now.Add(lockedPoll)
	case st.Location.IsHosted() && len(st.Locks) > 0:
		// The lock no longer counts, but Pulumi Cloud lists a run by its start, so no list will tell of its end.
		return now.Add(lockedPoll)
	case st.Location.IsHosted():
		// Each has its own period, so that stacks which were synced together are not polled together.
		share := float64(crc32.ChecksumIEEE([]byte(st.Name))) / math.MaxUint32
		return now.Add(idlePoll/2 + time.Duration(share*float64(idlePoll)))
	}
	return now.Add(idlePoll)
}

// PollLater puts off the next poll of a stack whose service has failed.
func (st *Stack) PollLater(now time.Time) { st.PollAt = now.Add(lockedPoll) }

func hostedTag(at statefile.Location) string { return docs.Tag(string(at.Service), at.State) }

// hasUnreadState reports whether the source has a state that is still to be read.
func (st *Stack) hasUnreadState() bool { return !st.UnreadSince.IsZero() }

// StaleCause says why the stack's records may be out of date, or "".
func (st *Stack) StaleCause(p *policy.Policy, now time.Time) string {
	switch {
	case st.Fault != nil:
		return strings.TrimSuffix("its state is "+st.Fault.State+": "+st.Fault.Cause, ": ")
	case st.Vanished != nil:
		return "its state is gone; the stack ends if the feed shows that its resources are gone too"
	case st.Sync != nil && !now.Before(st.Sync.Lease):
		return "its last sync has not finished; sync it again"
	case st.hasUnreadState() && now.Sub(st.UnreadSince) > UnreadLimit:
		return "its source has a newer state that has not been read; sync it again"
	case len(st.Locks) > 0 && now.After(lastExpiry(st.Locks, p)):
		return "its lock is stale, and no longer holds findings back; unlock the state if no apply is running"
	}
	return ""
}
