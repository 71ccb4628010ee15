package deploy

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"testing"
	"time"

	"cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/firestore"
)

// recorder is a Firestore that keeps what it is asked. The emulator would answer any query, with or
// without an index.
type recorder struct {
	firestorepb.UnimplementedFirestoreServer
	queries chan *firestorepb.StructuredQuery
	writes  chan *firestorepb.Write
}

func (r *recorder) RunQuery(req *firestorepb.RunQueryRequest, _ firestorepb.Firestore_RunQueryServer) error {
	r.queries <- req.GetStructuredQuery()
	return nil
}

func (r *recorder) Commit(_ context.Context, req *firestorepb.CommitRequest) (*firestorepb.CommitResponse, error) {
	r.writes <- req.GetWrites()[0]
	return &firestorepb.CommitResponse{WriteResults: []*firestorepb.WriteResult{{}}}, nil
}

func recordedStore(t *testing.T) (store.Store, *recorder) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &recorder{queries: make(chan *firestorepb.StructuredQuery, 1), writes: make(chan *firestorepb.Write, 1)}
	server := grpc.NewServer()
	firestorepb.RegisterFirestoreServer(server, r)
	go server.Serve(listener) //nolint:errcheck // It returns when it is stopped.
	t.Cleanup(server.Stop)

	t.Setenv("FIRESTORE_EMULATOR_HOST", listener.Addr().String())
	s, err := firestore.Open(t.Context(), "demo-sentinel", "drift-sentinel")
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s, r
}

// indexFor returns the parts of the index that Firestore needs for a query, each as "field MODE".
func indexFor(q *firestorepb.StructuredQuery) (parts []string) {
	modes := map[string]string{}
	var visit func(*firestorepb.StructuredQuery_Filter)
	visit = func(f *firestorepb.StructuredQuery_Filter) {
		for _, inner := range f.GetCompositeFilter().GetFilters() {
			visit(inner)
		}
		if unary := f.GetUnaryFilter(); unary != nil {
			modes[unary.GetField().GetFieldPath()] = "ASCENDING"
		}
		switch filter := f.GetFieldFilter(); filter.GetOp() {
		case firestorepb.StructuredQuery_FieldFilter_OPERATOR_UNSPECIFIED:
		case firestorepb.StructuredQuery_FieldFilter_ARRAY_CONTAINS, firestorepb.StructuredQuery_FieldFilter_ARRAY_CONTAINS_ANY:
			modes[filter.GetField().GetFieldPath()] = "CONTAINS"
		default:
			modes[filter.GetField().GetFieldPath()] = "ASCENDING"
		}
	}
	visit(q.GetWhere())
	// Every index ends with the document's name, in the direction of the field before it.
	free := firestorepb.StructuredQuery_ASCENDING
	for _, order := range q.GetOrderBy() {
		if field := order.GetField().GetFieldPath(); field != "__name__" || order.GetDirection() != free {
			modes[field], free = order.GetDirection().String(), order.GetDirection()
		}
	}
	for _, field := range slices.Sorted(maps.Keys(modes)) {
		parts = append(parts, field+" "+modes[field])
	}
	return parts
}

// fieldsOf returns the module's settings for the fields of a collection, by field.
func fieldsOf(t *testing.T, kind store.Kind) map[string]resource {
	t.Helper()
	fields := map[string]resource{}
	for _, r := range deployed(t, project).all(t, "google_firestore_field") {
		if r.text("collection") == string(kind) {
			fields[r.text("field")] = r
		}
	}
	return fields
}

func indexesOf(t *testing.T, kind store.Kind) (indexes []string) {
	t.Helper()
	for field, r := range fieldsOf(t, kind) {
		blocks, _ := r.value("index_config.indexes").([]any)
		for _, block := range blocks {
			for _, attribute := range []string{"order", "array_config"} {
				if mode, _ := block.(map[string]any)[attribute].(string); mode != "" {
					indexes = append(indexes, fmt.Sprintf("%s %s", field, mode))
				}
			}
		}
	}
	slices.Sort(indexes)
	return indexes
}

func TestIndexesAreThoseThatTheQueriesNeed(t *testing.T) {
	s, r := recordedStore(t)
	now := time.Date(2026, 1, 5, 11, 0, 0, 0, time.UTC)
	for _, kind := range docs.Kinds {
		var needed []string
		for _, q := range []store.Query{{}, {Tag: "open"}, {DueBy: now}, {Tag: "open", DueBy: now}} {
			for _, q.After = range []store.Cursor{{}, {Due: now, ID: "a"}} {
				q.Kind, q.Limit = kind, 10
				_, err := s.Find(t.Context(), q)
				must(t, err)
				sent := <-r.queries
				parts := indexFor(sent)
				if len(parts) > 1 || sent.GetFrom()[0].GetAllDescendants() {
					t.Fatalf("this query needs a composite or collection-group index, and the module makes neither: %v", sent)
				}
				needed = append(needed, parts...)
			}
		}
		slices.Sort(needed)
		if diff := cmp.Diff(slices.Compact(needed), indexesOf(t, kind)); diff != "" {
			t.Errorf("indexes of %s in terraform/firestore.json (-needed +made):\n%s", kind, diff)
		}
	}
}

// A field with no settings of its own takes those of "*", or else is indexed by default.
func TestEveryWrittenFieldIsConfigured(t *testing.T) {
	s, r := recordedStore(t)
	due, expires := time.Unix(1_000, 0), time.Unix(2_000, 0)
	for _, kind := range docs.Kinds {
		must(t, s.Commit(t.Context(), store.Write{Op: store.Set, Doc: store.Doc{
			Ref: store.Ref{Kind: kind, ID: "a"}, Format: 1, Body: []byte("{}"),
			Index: store.Index{Due: due, Tags: []string{"open"}, Expires: expires},
		}}))
		fields := fieldsOf(t, kind)
		for name, value := range (<-r.writes).GetUpdate().GetFields() {
			field, ok := fields[name]
			if !ok {
				field = fields["*"]
			}
			if own, _ := field.value("index_config").([]any); len(own) == 0 {
				t.Errorf("%s.%s has Firestore's default indexes", kind, name)
				continue
			}
			ttl, _ := field.value("ttl_config").([]any)
			isExpiry := value.GetTimestampValue().AsTime().Equal(expires)
			if isExpiry != (len(ttl) > 0) {
				t.Errorf("%s.%s: holds the expiry: %t; has a TTL: %t", kind, name, isExpiry, len(ttl) > 0)
			}
		}
	}
}

// If an address changed, an upgrade would destroy the old resource, which clears the index or TTL.
func TestReleasedIndexesAndTTLsKeepTheirAddresses(t *testing.T) {
	d := deployed(t, project)
	for _, collection := range []string{
		"batches", "channels", "fences", "history", "ignores", "jobs", "outbox",
		"pages", "projects", "receipts", "records", "settings", "stacks",
	} {
		for _, field := range []string{"due", "expires", "tags"} {
			d.one(t, fmt.Sprintf("google_firestore_field.this[%q]", collection+"."+field)).expect(t, map[string]any{
				"database": "drift-sentinel", "collection": collection, "field": field,
			})
		}
	}
}

// Enabling a TTL takes ten minutes or more even in an empty database, and the provider waits for twenty.
func TestFieldSettingsHaveTimeToFinish(t *testing.T) {
	for _, field := range deployed(t, project).all(t, "google_firestore_field") {
		for _, action := range []string{"create", "update", "delete"} {
			if wait, _ := time.ParseDuration(field.text("timeouts." + action)); wait < time.Hour {
				t.Fatalf("%s has %v to %s, want an hour or more", field.Address, wait, action)
			}
		}
	}
}
