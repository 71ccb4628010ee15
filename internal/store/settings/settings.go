// Package settings stores what every writer of a store judges by: the policy, the mutes and the
// deployment's grace period.
package settings

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

// Ref is the one document that holds the settings.
var Ref = store.Ref{Kind: docs.Settings, ID: "policy"}

// Settings is that document.
type Settings struct {
	// Text is the policy file, or nil if none was ever applied.
	Text *string `json:"text,omitzero"`
	// Deployed is a digest of the policy that a function or server was last started with.
	Deployed string `json:"deployed,omitzero"`
	// Revisions lists the last few revisions of the function that have offered their policy.
	Revisions []string `json:"revisions,omitempty"`
	// Grace is that of the function or server, in nanoseconds.
	Grace *int64        `json:"grace_ns,omitzero"`
	Mutes []policy.Mute `json:"mutes,omitempty"`
	// Moves lists the stacks that have moved. Policy follows them.
	Moves policy.Moves `json:"moves,omitempty"`

	// Policy is Text parsed, or the default policy.
	Policy *policy.Policy `json:"-"`
	// Inherited lists the parts of Policy that follow a move.
	Inherited []policy.Inherited `json:"-"`

	doc store.Doc
}

// Grace is how long a state may trail the cloud.
type Grace struct {
	Period time.Duration
	// Inherit makes Period only a default. The period of the store's function or server then wins,
	// so that a command cannot open a finding which they would not.
	Inherit bool
}

// Store reads and edits the settings.
type Store struct {
	db    *docs.DB
	clock clock.Clock
	grace Grace
	last  atomic.Pointer[Settings] // the last that was parsed
}

// New returns a Store.
func New(db *docs.DB, c clock.Clock, grace Grace) *Store {
	return &Store{db: db, clock: c, grace: grace}
}

// Load returns the settings. The value is shared, and must not be changed.
func (s *Store) Load(ctx context.Context) (*Settings, error) {
	found, err := s.db.Get(ctx, Ref)
	if err != nil {
		return nil, err
	}
	return s.Decode(found[0])
}

// Decode is Load for a caller that has read the document together with others.
func (s *Store) Decode(doc store.Doc) (*Settings, error) {
	if last := s.last.Load(); last != nil && last.doc.Version == doc.Version {
		return last, nil
	}
	cfg := &Settings{doc: doc, Policy: policy.Default()}
	// Judging by the defaults instead would announce what the policy ignores, and to the wrong channel.
	if err := docs.Decode(doc, cfg); errors.Is(err, docs.ErrDamaged) {
		return nil, fmt.Errorf(`the store's policy and mutes (%s/%s) cannot be read; replace them with "config apply"`, doc.Kind, doc.ID)
	} else if err != nil {
		return nil, err
	}
	if cfg.Text != nil {
		var err error
		cfg.Policy, err = policy.ParseStored([]byte(*cfg.Text))
		if err != nil {
			return nil, fmt.Errorf("this release cannot read the store's policy; upgrade it, or apply another policy: %w", err)
		}
	}
	cfg.Inherited = cfg.Policy.Follow(cfg.Moves)
	s.last.Store(cfg)
	return cfg, nil
}

// A judgement is committed within maxJudgementAge of reading the settings, or else checks them again.
const maxJudgementAge = 10 * time.Second

// InFlight is how long after a change of the settings a judgement by the old ones can still reach the store:
// maxJudgementAge, the 20 seconds that a commit may take, and 20 more for the difference between two clocks.
const InFlight = maxJudgementAge + 40*time.Second

// CheckCurrent is called before a commit of what was judged by cfg. It returns store.ErrConflict if that
// commit would come too late for the settings that it was judged by.
func (s *Store) CheckCurrent(ctx context.Context, cfg *Settings, read time.Time) error {
	if s.clock.Now().Sub(read) <= maxJudgementAge {
		return nil
	}
	current, err := s.Load(ctx)
	if err == nil && current.doc.Version != cfg.doc.Version {
		return store.ErrConflict
	}
	return err
}

// Edit commits an edit, if it reports a change, together with the writes that it returns. It does not parse
// the old policy, so that one which this release cannot read can be replaced.
func (s *Store) Edit(ctx context.Context, edit func(*Settings) (changed bool, also []store.Write, err error)) (changed bool, err error) {
	err = docs.Retry(ctx, s.clock, func() error {
		var cfg Settings
		doc, err := docs.LoadOrReset(ctx, s.db, Ref, &cfg)
		if err != nil {
			return err
		}
		var also []store.Write
		changed, also, err = edit(&cfg)
		if err != nil || !changed {
			return err
		}
		return s.db.Commit(ctx, append(also, docs.Put(doc, cfg, store.Index{}))...)
	})
	return changed, err
}

// Grace returns the grace period, going by the settings that were last read.
func (s *Store) Grace() time.Duration {
	cfg := s.last.Load()
	stored := cfg != nil && cfg.Grace != nil
	if stored && s.grace.Inherit {
		return time.Duration(*cfg.Grace)
	}
	return s.grace.Period
}

// ShareGrace returns the write that makes this process's grace period the one that commands
// inherit, and false if it is that already.
func (s *Store) ShareGrace(cfg *Settings) (store.Write, bool) {
	own := int64(s.grace.Period)
	if cfg.Grace != nil && *cfg.Grace == own {
		return store.Write{}, false
	}
	edited := *cfg
	edited.Grace = &own
	return docs.Put(cfg.doc, edited, store.Index{}), true
}
