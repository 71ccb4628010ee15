package records

import (
	"context"
	"fmt"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

func historyWrite(r *Stored, ended engine.Interval, c engine.Conditions) store.Write {
	f := ended.Finding
	ref := docs.Ref(docs.History, fmt.Sprintln(r.Key, f.Field, f.Key, f.ValueSetAt.UnixNano(), ended.To.UnixNano(), ended.Accepted))
	return docs.Set(ref, ended, store.Index{Tags: []string{docs.Tag("of", r.doc.ID)}, Expires: c.Now.Add(c.Policy.History.Std())})
}

// VisitHistory calls do for each interval of drift that has ended.
func (s *Service) VisitHistory(ctx context.Context, do func(engine.Interval) error) error {
	now := s.clock.Now()
	return docs.Visit(ctx, s.db, store.Query{Kind: docs.History}, func(doc store.Doc, ended *engine.Interval) error {
		if !doc.Expires.After(now) {
			return nil
		}
		return do(*ended)
	})
}

// sensitivePatterns counts the record's sensitive patterns, which only grow.
func (r *Stored) sensitivePatterns() (n int) {
	for _, patterns := range r.Sensitive {
		n += len(patterns)
	}
	return n
}

// redactCopies hides newly sensitive values in the record's history and unsent notices. It runs
// before the record is committed, so a crash cannot leave a key marked and its copies readable.
func (s *Service) redactCopies(ctx context.Context, r *Stored) error {
	writes, err := s.outbox.Redactions(ctx, r.Notifications.Stream, &r.Ledger)
	if err != nil {
		return err
	}
	for _, id := range distinct(append([]string{r.doc.ID}, r.FormerIDs...)) {
		err := docs.Visit(ctx, s.db, store.Query{Kind: docs.History, Tag: docs.Tag("of", id)}, func(doc store.Doc, ended *engine.Interval) error {
			ended.Finding.Redact(&r.Ledger)
			writes = append(writes, docs.Put(doc, ended, doc.Index))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return docs.CommitAll(ctx, s.db, writes)
}
