// Package firestore keeps documents in Cloud Firestore, one collection for each kind.
package firestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"cloud.google.com/go/firestore"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// callTimeout bounds a call, since the client retries an unreachable database for as long as it may.
const callTimeout = 20 * time.Second

// bounded gives up after callTimeout without setting a deadline, which would be a header that
// differs on every call and a timer at the other end.
func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(callTimeout, func() { cancel(errNoAnswer) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

var errNoAnswer = fmt.Errorf("no answer within %s", callTimeout)

// Store implements store.Store.
type Store struct {
	client *firestore.Client
}

// Open makes a client. It does not reach the database until the first call.
func Open(ctx context.Context, project, database string, opts ...option.ClientOption) (*Store, error) {
	client, err := firestore.NewClientWithDatabase(ctx, project, database, opts...)
	if err != nil {
		return nil, fmt.Errorf("opening Firestore in project %s: %w", project, err)
	}
	return &Store{client}, nil
}

// fields is a document as Firestore holds it. The body is opaque, so that label keys never become
// field names and nothing of it is indexed. Due is absent from most documents, which keeps a
// rising timestamp from limiting the rate of writes.
type fields struct {
	Format  int       `firestore:"format"`
	Body    []byte    `firestore:"body"`
	Due     time.Time `firestore:"due,omitempty"`
	Tags    []string  `firestore:"tags,omitempty"`
	Expires time.Time `firestore:"expires,omitempty"`
}

func (s *Store) doc(ref store.Ref) *firestore.DocumentRef {
	return s.client.Collection(string(ref.Kind)).Doc(ref.ID)
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	names := make([]*firestore.DocumentRef, len(refs))
	for i, ref := range refs {
		names[i] = s.doc(ref)
	}
	snapshots, err := s.client.GetAll(ctx, names)
	if err != nil {
		return nil, readError(ctx, err)
	}
	docs := make([]store.Doc, len(snapshots))
	for i, snapshot := range snapshots {
		docs[i] = documentOf(snapshot)
	}
	return docs, nil
}

// Find implements store.Store.
func (s *Store) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	query := s.client.Collection(string(q.Kind)).Limit(q.Limit)
	after := []any{q.After.ID}
	switch {
	case !q.DueBy.IsZero():
		query = query.Where("due", "<=", q.DueBy).OrderBy("due", firestore.Asc)
		after = []any{q.After.Due, q.After.ID}
	case q.Tag != "":
		query = query.Where("tags", "array-contains", q.Tag)
	case len(q.AnyTag) > 0:
		query = query.Where("tags", "array-contains-any", q.AnyTag)
	}
	query = query.OrderBy(firestore.DocumentID, firestore.Asc)
	if q.After.ID != "" {
		query = query.StartAfter(after...)
	}
	snapshots := query.Documents(ctx)
	defer snapshots.Stop()
	page := store.Page{Query: q}
	for !page.IsFull() {
		snapshot, err := snapshots.Next()
		if errors.Is(err, iterator.Done) {
			break
		} else if err != nil {
			return nil, readError(ctx, err)
		}
		page.Add(documentOf(snapshot))
	}
	return page.Docs, nil
}

func readError(ctx context.Context, err error) error {
	return fmt.Errorf("reading from Firestore: %w", cmp.Or(context.Cause(ctx), err))
}

func documentOf(snapshot *firestore.DocumentSnapshot) store.Doc {
	ref := store.Ref{Kind: store.Kind(snapshot.Ref.Parent.ID), ID: snapshot.Ref.ID}
	if !snapshot.Exists() {
		return store.Doc{Ref: ref}
	}
	var f fields
	if err := snapshot.DataTo(&f); err != nil {
		f.Body = nil // so it reads as damaged, and the rest of the page is not lost
	}
	return store.Doc{
		Ref: ref, Version: store.Version(snapshot.UpdateTime.UnixNano()), Format: f.Format, Body: f.Body,
		Index: store.Index{Due: f.Due, Tags: f.Tags, Expires: f.Expires},
	}
}

// Commit implements store.Store with update-time preconditions, which cost one call and take no
// locks between the read and the commit.
func (s *Store) Commit(ctx context.Context, writes ...store.Write) error {
	if err := store.CheckSizes(writes); err != nil || len(writes) == 0 {
		return err
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	batch := s.client.Batch() //nolint:staticcheck // Its successors are not atomic, or need a transaction.
	for _, w := range writes {
		doc, unchanged := s.doc(w.Ref), firestore.LastUpdateTime(time.Unix(0, int64(w.Version)))
		f := fields{w.Format, w.Body, w.Due, w.Tags, w.Expires}
		switch {
		case w.Op == store.Set:
			batch.Set(doc, f)
		case w.Op == store.Put && w.Version == 0:
			batch.Create(doc, f)
		case w.Op == store.Put:
			batch.Update(doc, f.updates(), unchanged)
		case w.Op == store.Delete && w.Version == 0:
			batch.Delete(doc)
		case w.Op == store.Delete:
			batch.Delete(doc, unchanged)
		case w.Op == store.Require:
			// An update requires its document, and removing a field that is never set changes nothing.
			batch.Update(doc, []firestore.Update{{Path: "required", Value: firestore.Delete}})
		}
	}
	switch _, err := batch.Commit(ctx); status.Code(err) {
	case codes.OK:
		return nil
	case codes.AlreadyExists, codes.FailedPrecondition, codes.NotFound, codes.Aborted:
		return fmt.Errorf("%w (%w)", store.ErrConflict, err)
	default:
		return fmt.Errorf("writing to Firestore: %w", cmp.Or(context.Cause(ctx), err))
	}
}

// updates replaces every field, since only Update takes a precondition.
func (f fields) updates() []firestore.Update {
	optional := func(path string, value any, set bool) firestore.Update {
		if !set {
			value = firestore.Delete
		}
		return firestore.Update{Path: path, Value: value}
	}
	return []firestore.Update{
		{Path: "format", Value: f.Format},
		{Path: "body", Value: f.Body},
		optional("due", f.Due, !f.Due.IsZero()),
		optional("tags", f.Tags, len(f.Tags) > 0),
		optional("expires", f.Expires, !f.Expires.IsZero()),
	}
}

// Sweep implements store.Store. Firestore's TTL policy on "expires" does the work.
func (s *Store) Sweep(context.Context, time.Time) error { return nil }

// Close implements store.Store.
func (s *Store) Close() error { return s.client.Close() }
