package sentinel

import (
	"context"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Vitals is what the store can tell of the sentinel's own health.
type Vitals struct {
	LastTick, LastEvent time.Time
	Stacks              []estate.Stack
	Backlogs            []Backlog
	Troubles            []Trouble
	Refusals            []Refusal
	Policy              *policy.Policy
}

// Vitals reads the store's side of a health check.
func (s *Sentinel) Vitals(ctx context.Context) (*Vitals, error) {
	cfg, err := s.loadSettings(ctx)
	if err != nil {
		return nil, err
	}
	var h heartbeat
	if _, err := s.load(ctx, heartbeatRef, &h); err != nil {
		return nil, err
	}
	v := &Vitals{LastTick: h.Tick, LastEvent: h.Event, Policy: cfg.policy}
	for _, name := range destinations(cfg.policy) {
		// What CI has left for a default destination that the deployment does without is no backlog.
		b, err := s.backlog(ctx, name, maxQueue, slices.Contains(h.Unused, name))
		if err != nil {
			return nil, err
		}
		v.Backlogs = append(v.Backlogs, b)
	}
	err = visit(ctx, s, store.Query{Kind: kindSettings, Tag: tagTrouble}, func(doc store.Doc, t *Trouble) error {
		if doc.Expires.After(s.now()) {
			v.Troubles = append(v.Troubles, *t)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if v.Refusals, err = s.refusals(ctx); err != nil {
		return nil, err
	}
	v.Stacks, err = s.stacks(ctx, cfg)
	return v, err
}

const (
	tagTrouble = "trouble"
	// beatSilence is how long a failed tick is held against the sentinel.
	beatSilence = 5 * time.Minute
)

// Trouble is a recent failure of work that nobody was watching.
type Trouble struct {
	Task  string    `json:"task"`
	Cause string    `json:"cause"`
	At    time.Time `json:"at"`
}

func troubleRef(task string) store.Ref { return refOf(kindSettings, "trouble "+task) }

// noteTrouble leaves a failure for doctor to find. The log has it too, in case this fails as well.
func (s *Sentinel) noteTrouble(ctx context.Context, task string, cause error, lasting time.Duration) {
	index := store.Index{Tags: []string{tagTrouble}, Expires: s.now().Add(lasting)}
	_ = s.Store.Commit(ctx, set(troubleRef(task), Trouble{task, cause.Error(), s.now()}, index))
}
