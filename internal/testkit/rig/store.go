package rig

import (
	"context"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// watchedStore lets a test count and refuse commits.
type watchedStore struct {
	store.Store
	mu     sync.Mutex
	before func([]store.Write) error
}

// BeforeCommit has each commit shown to a function first, which may refuse it.
func (r *Rig) BeforeCommit(before func([]store.Write) error) {
	r.Meter.Store = &watchedStore{Store: r.Meter.Store, before: before}
}

func (s *watchedStore) Commit(ctx context.Context, writes ...store.Write) error {
	s.mu.Lock()
	err := s.before(writes)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.Store.Commit(ctx, writes...)
}
