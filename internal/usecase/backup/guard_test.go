package backup_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/meter"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/backup"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/ingest"
)

func TestAHalfImportedStoreServesNobody(t *testing.T) {
	r, file := exported(t)
	db := &meter.Store{Store: &memory.Store{}}
	options := r.Options
	options.Store = backup.Guard(db)
	server := app.Wire(options)
	// The server has seen the store while it was empty.
	_, err := server.Query.Status(t.Context(), true)
	r.Must(err)

	if importInto(r, &failingStore{db, 2}, file) == nil {
		t.Fatal("the import was not interrupted")
	}
	event, writes := r.Change("b1", "team", "data"), db.Writes.Load()
	_, statusErr := server.Query.Status(t.Context(), true)
	_, tickErr := server.Ingest.Tick(t.Context(), outbox.FlushOptions{})
	for _, err := range []error{statusErr, tickErr, server.Ingest.Receive(t.Context(), event)} {
		if _, isFinal := errors.AsType[*ingest.Rejection](err); isFinal || !errors.Is(err, backup.ErrUnfinishedImport) {
			t.Errorf("got %v", err)
		}
	}
	if db.Writes.Load() != writes {
		t.Error("the server has written to it")
	}

	r.Must(importInto(r, db, file))
	r.Must(server.Ingest.Receive(t.Context(), event))
	if status, err := server.Query.Status(t.Context(), true); err != nil || len(status.Findings) != 2 {
		t.Errorf("after the import: %v, %v", status, err)
	}
	reads := db.Reads.Load()
	r.Must(server.Ingest.Receive(t.Context(), r.Change("b1", "team", "data")))
	if got := db.Reads.Load() - reads; got != 1 {
		t.Errorf("an unchanged event costs %d reads", got)
	}
}

// watchedStore shows each commit to a function first.
type watchedStore struct {
	store.Store
	before func([]store.Write)
}

func (s watchedStore) Commit(ctx context.Context, writes ...store.Write) error {
	s.before(writes)
	return s.Store.Commit(ctx, writes...)
}

func TestAnImportGivesWayToAWriteThatSlipsInBeforeItsMark(t *testing.T) {
	r, file := exported(t)
	db, first := &memory.Store{}, true
	err := importInto(r, watchedStore{db, func([]store.Write) {
		if first {
			r.Must(backup.Guard(db).Commit(t.Context(), docs.Set(docs.Ref(docs.Records, "acknowledged"), 1, store.Index{})))
		}
		first = false
	}}, file)
	if !errors.Is(err, backup.ErrNotEmpty) || backup.CheckWhole(t.Context(), db) != nil {
		t.Errorf("the import: %v; the store: %v", err, backup.CheckWhole(t.Context(), db))
	}
}

func TestAnImportsCommitsFitTheEmulator(t *testing.T) {
	r, _ := exported(t)
	for i := range 12 {
		r.Must(r.Meter.Commit(t.Context(), docs.Set(docs.Ref(docs.Pages, fmt.Sprint(i)), strings.Repeat("x", 990_000), store.Index{})))
	}
	var file strings.Builder
	_, err := backup.Export(t.Context(), r.Meter, &file, r.Now())
	r.Must(err)
	db := &memory.Store{}
	r.Must(importInto(r, watchedStore{db, func(writes []store.Write) {
		if size := store.Size(writes); size >= 4<<20 {
			t.Errorf("a commit has %d bytes", size)
		}
	}}, file.String()))
	wantSame(r, db)
}
