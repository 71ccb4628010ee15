package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

const (
	tagSkipped = "skipped"
	// skipTTL outlasts a weekly scan, which would meet the document again.
	skipTTL = 8 * 24 * time.Hour
)

// Skip is a document that was passed over, because it cannot be read or would be too large to write.
type Skip struct {
	Kind    store.Kind    `json:"kind"`
	ID      string        `json:"id"`
	Version store.Version `json:"version,omitzero"`
	// Name is the resource that it is about, if that is known.
	Name  string    `json:"name,omitzero"`
	Cause string    `json:"cause"`
	At    time.Time `json:"at"`
}

// SkipNotes notes the documents that a process passes over.
type SkipNotes struct {
	DB    store.Store
	Clock clock.Clock
	// Report is called with each cause that is noted.
	Report func(ctx context.Context, cause error)

	noted sync.Map // when each version of a document was last noted
}

// Note is a docs.DB's OnSkip. Every tick may meet the same document, so it is noted once an hour.
func (n *SkipNotes) Note(ctx context.Context, doc store.Doc, name string, cause error) {
	about := fmt.Sprint(doc.Kind, "/", doc.ID)
	key, now := fmt.Sprint(about, doc.Version), n.Clock.Now()
	if errors.Is(cause, docs.ErrNewerFormat) { // every document may be newer, so keep one note for all
		about, key = "newer", "newer"
	}
	if last, ok := n.noted.Load(key); ok && now.Sub(last.(time.Time)) < time.Hour {
		return
	}
	n.noted.Store(key, now)
	n.Report(ctx, cause)
	skip := Skip{Kind: doc.Kind, ID: doc.ID, Version: doc.Version, Name: name, Cause: cause.Error(), At: now}
	ref := docs.Ref(docs.Settings, "skipped "+about)
	// It has been reported, and a reader may have no right to write.
	_ = n.DB.Commit(ctx, docs.Set(ref, skip, store.Index{Tags: []string{tagSkipped}, Expires: now.Add(skipTTL)}))
}

// Skips returns the documents that were lately passed over, and have not changed since.
func (s *Store) Skips(ctx context.Context) (current []Skip, _ error) {
	noted, err := unexpired[Skip](ctx, s, tagSkipped)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(noted, docs.PageSize) {
		refs := make([]store.Ref, len(some))
		for i, skip := range some {
			refs[i] = store.Ref{Kind: skip.Kind, ID: skip.ID}
		}
		found, err := s.db.Get(ctx, refs...)
		if err != nil {
			return nil, err
		}
		for i, doc := range found {
			if doc.Version == some[i].Version {
				current = append(current, some[i])
			}
		}
	}
	return current, nil
}
