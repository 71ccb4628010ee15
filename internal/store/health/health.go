// Package health stores what doctor needs to know of background work: the heartbeat,
// recent failures, skipped documents, and the asset types that scans were refused.
package health

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

const (
	tagFailure     = "trouble"
	tagRefused     = "refused"
	tagReadFailure = "read-failure"
	// readFailureTTL is long, since the next read of the same API may be hours away.
	readFailureTTL = 24 * time.Hour
	// refusalTTL expires the refusal of a type that scans no longer ask for. It outlasts a weekly scan.
	refusalTTL = 8 * 24 * time.Hour
)

// HeartbeatRef is the one document that holds the heartbeat.
var HeartbeatRef = store.Ref{Kind: docs.Settings, ID: "heartbeat"}

// Heartbeat tells whether ticks, events and audit entries are arriving.
type Heartbeat struct {
	Tick time.Time `json:"tick"`
	// Event is the last feed event of any instance that has ticked since. Events write nothing shared.
	Event time.Time `json:"event,omitzero"`
	// AuditEntry is the same for audit entries.
	AuditEntry time.Time  `json:"audit_entry,omitzero"`
	Reminded   time.Time  `json:"reminded,omitzero"`
	FeedDelays FeedDelays `json:"feed_delays,omitzero"`
	// Unused lists the default destinations that the deployment does without.
	Unused []string `json:"unused,omitempty"`
}

// Failure is a recent failure of a tick or a scan, or of a live read, whose Task is its API's host.
type Failure struct {
	Task  string    `json:"task"`
	Cause string    `json:"cause"`
	At    time.Time `json:"at"`
}

// Refusal is an asset type that Cloud Asset refused when a scan last asked for it.
type Refusal struct {
	AssetType string    `json:"asset_type"`
	Scope     string    `json:"scope"`
	At        time.Time `json:"at"`
}

// Store reads and writes those documents.
type Store struct {
	db    *docs.DB
	clock clock.Clock
}

// New returns a Store.
func New(db *docs.DB, c clock.Clock) *Store { return &Store{db, c} }

func failureRef(task string) store.Ref      { return docs.Ref(docs.Settings, "trouble "+task) }
func refusalRef(assetType string) store.Ref { return docs.Ref(docs.Settings, "refused "+assetType) }

// Heartbeat returns the heartbeat, which is zero before the first tick.
func (s *Store) Heartbeat(ctx context.Context) (h Heartbeat, err error) {
	_, err = docs.LoadOrReset(ctx, s.db, HeartbeatRef, &h)
	return h, err
}

// NoteFailure keeps a failure for a while. Callers log it too, in case this write fails as well.
func (s *Store) NoteFailure(ctx context.Context, task string, cause error, keep time.Duration) {
	s.noteFailure(ctx, tagFailure, task, cause, keep)
}

// NoteReadFailure keeps the last failure of an API's live reads.
func (s *Store) NoteReadFailure(ctx context.Context, host string, cause error) {
	s.noteFailure(ctx, tagReadFailure, host, cause, readFailureTTL)
}

func (s *Store) noteFailure(ctx context.Context, tag, task string, cause error, keep time.Duration) {
	now := s.clock.Now()
	index := store.Index{Tags: []string{tag}, Expires: now.Add(keep)}
	_ = s.db.Commit(ctx, docs.Set(failureRef(task), Failure{task, cause.Error(), now}, index))
}

// ReadFailures returns the failures of live reads that have not expired.
func (s *Store) ReadFailures(ctx context.Context) ([]Failure, error) {
	return unexpired[Failure](ctx, s, tagReadFailure)
}

// ClearFailure returns the write that forgets a task's failure.
func ClearFailure(task string) store.Write { return docs.Remove(failureRef(task)) }

// Failures returns the failures that have not expired.
func (s *Store) Failures(ctx context.Context) ([]Failure, error) {
	return unexpired[Failure](ctx, s, tagFailure)
}

// Refusals returns the refusals that have not expired, in order of type.
func (s *Store) Refusals(ctx context.Context) ([]Refusal, error) {
	refusals, err := unexpired[Refusal](ctx, s, tagRefused)
	slices.SortFunc(refusals, func(a, b Refusal) int { return strings.Compare(a.AssetType, b.AssetType) })
	return refusals, err
}

// NoteRefusals keeps the types that a scan was refused, and clears those that it listed.
func (s *Store) NoteRefusals(ctx context.Context, scope string, listed, refused []string) error {
	earlier, err := s.Refusals(ctx)
	if err != nil {
		return err
	}
	var writes []store.Write
	for _, r := range earlier {
		if slices.Contains(listed, r.AssetType) {
			writes = append(writes, docs.Remove(refusalRef(r.AssetType)))
		}
	}
	now := s.clock.Now()
	index := store.Index{Tags: []string{tagRefused}, Expires: now.Add(refusalTTL)}
	for _, name := range refused {
		writes = append(writes, docs.Set(refusalRef(name), Refusal{name, scope, now}, index))
	}
	return docs.CommitAll(ctx, s.db, writes)
}

func unexpired[T any](ctx context.Context, s *Store, tag string) (all []T, err error) {
	err = docs.Visit(ctx, s.db, store.Query{Kind: docs.Settings, Tag: tag}, func(doc store.Doc, v *T) error {
		if doc.Expires.After(s.clock.Now()) {
			all = append(all, *v)
		}
		return nil
	})
	return all, err
}
