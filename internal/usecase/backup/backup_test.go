package backup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/backup"
)

// exported returns a store with findings, unsent notices and a damaged document, and its export.
func exported(t *testing.T) (*rig.Rig, string) {
	r := rig.New(t)
	r.Manage(rig.Buckets(450)...)
	r.Topic.Failure = errors.New("unavailable")
	r.Edit("b0", "team", "<caf\u00e9>\u2028")
	damaged := store.Doc{Ref: docs.Ref(docs.History, "damaged"), Format: docs.Format, Body: []byte("{\xff")}
	r.Must(r.Meter.Commit(t.Context(), store.Write{Op: store.Set, Doc: damaged}))
	var file strings.Builder
	_, err := backup.Export(t.Context(), r.Meter, &file, r.Now())
	r.Must(err)
	return r, file.String()
}

func importInto(r *rig.Rig, db store.Store, text string) error {
	file, err := backup.Check(strings.NewReader(text))
	if err != nil {
		return err
	}
	return file.Import(r.Context(), db, func(int) {})
}

func wantSame(r *rig.Rig, got store.Store) {
	r.Helper()
	for _, kind := range docs.Kinds {
		want, err := r.Meter.Find(r.Context(), store.Query{Kind: kind, Limit: 1000})
		r.Must(err)
		found, err := got.Find(r.Context(), store.Query{Kind: kind, Limit: 1000})
		r.Must(err)
		if diff := cmp.Diff(want, found, cmpopts.IgnoreFields(store.Doc{}, "Version"), cmp.Comparer(bytes.Equal)); diff != "" {
			r.Errorf("%s (-exported +imported):\n%s", kind, diff)
		}
	}
}

func TestEveryDocumentComesBackAsItWas(t *testing.T) {
	r, file := exported(t)
	for _, text := range []string{file, "\ufeff\n" + strings.ReplaceAll(file, "\n", "\r\n\r\n"), strings.TrimSpace(file)} {
		db := &memory.Store{}
		r.Must(importInto(r, db, text))
		wantSame(r, db)
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	_, file := exported(t)
	lines := slices.Collect(strings.Lines(file))
	for _, tc := range []struct{ name, text, want string }{
		{"empty", "", "it is empty"},
		{"a state", `{"version": 4}`, "line 1: this is not the start of an export"},
		{"cut between lines", strings.Join(lines[:11], ""), "truncated: it ends after 10 documents"},
		{"cut within a line", lines[0] + lines[1][:40], "line 2: it is truncated"},
		{"a line lost", lines[0] + strings.Join(lines[2:], ""), "were exported, and the file has"},
		{"two exports", file + file, "one export at a time"},
		{"a newer layout", `{"drift_sentinel_export": 2}`, "upgrade drift-sentinel"},
		{"a newer format", strings.Replace(file, fmt.Sprint(`"format":`, docs.Format), `"format":99`, 1), "upgrade drift-sentinel"},
		{"an unknown collection", strings.Replace(file, `"kind":"records"`, `"kind":"users"`, 1), `"users" is not a collection`},
		{"a path for an id", strings.Replace(file, `"id":"`, `"id":"a/b/`, 1), "no valid id"},
		{"an endless line", lines[0] + strings.Repeat("x", 5<<20), "line 2 is over the limit of 4 MiB"},
	} {
		if _, err := backup.Check(strings.NewReader(tc.text)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.name, err, tc.want)
		}
	}
}

func TestAStoreThatIsNotEmptyIsLeftAlone(t *testing.T) {
	r, file := exported(t)
	writes := r.Meter.Writes.Load()
	if err := importInto(r, r.Meter, file); !errors.Is(err, backup.ErrNotEmpty) || r.Meter.Writes.Load() != writes {
		t.Errorf("got %v, after %d writes", err, r.Meter.Writes.Load()-writes)
	}
}

// failingStore takes some commits, and refuses the rest.
type failingStore struct {
	store.Store
	commits int
}

func (s *failingStore) Commit(ctx context.Context, writes ...store.Write) error {
	s.commits--
	if s.commits < 0 {
		return errors.New("unavailable")
	}
	return s.Store.Commit(ctx, writes...)
}

func TestOnlyTheSameFileFinishesAnInterruptedImport(t *testing.T) {
	r, file := exported(t)
	db := &memory.Store{}
	if err := importInto(r, &failingStore{db, 2}, file); err == nil || !strings.Contains(err.Error(), "import the same file again") {
		t.Fatalf("the interrupted import: %v", err)
	}
	if _, err := backup.Export(t.Context(), db, &bytes.Buffer{}, r.Now()); err == nil {
		t.Error("half a store was exported as a whole one")
	}
	if err := importInto(r, db, strings.Replace(file, "cc-1", "cc-2", 1)); !errors.Is(err, backup.ErrNotEmpty) {
		t.Errorf("another file: %v", err)
	}
	r.Must(importInto(r, db, file))
	wantSame(r, db)
}
