package sqlite_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/sqlite"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/storetest"
)

func open(t *testing.T, path string) *sqlite.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (a, b store.Store) {
		path := filepath.Join(t.TempDir(), "new dir", "odd #%.db")
		return open(t, path), open(t, path)
	})
}

func TestFirstOpensMayCollide(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			s, err := sqlite.Open(t.Context(), path)
			if err != nil {
				t.Error(err)
				return
			}
			s.Close()
		})
	}
	wg.Wait()
}

func TestSweepDeletesOnlyWhatHasExpired(t *testing.T) {
	s, now := open(t, filepath.Join(t.TempDir(), "db")), time.Now()
	for id, expires := range map[string]time.Time{"old": now.Add(-time.Second), "young": now.Add(time.Second), "lasting": {}} {
		d := store.Doc{Ref: store.Ref{Kind: "k", ID: id}, Body: []byte("1"), Index: store.Index{Expires: expires}}
		if err := s.Commit(t.Context(), store.Write{Doc: d}); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Sweep(t.Context(), now); err != nil {
		t.Fatal(err)
	}
	left, err := s.Find(t.Context(), store.Query{Kind: "k", Limit: 9})
	if err != nil || len(left) != 2 || left[0].ID != "lasting" || left[1].ID != "young" {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	database := func(setup string) func(string) error {
		return func(path string) error {
			db, err := sql.Open("sqlite", path)
			if err != nil {
				return err
			}
			defer db.Close()
			_, err = db.Exec(setup)
			return err
		}
	}
	for name, tc := range map[string]struct {
		make func(path string) error
		want string
	}{
		"text":             {func(p string) error { return os.WriteFile(p, []byte(strings.Repeat("notes\n", 99)), 0o600) }, "not a Drift Sentinel store"},
		"another database": {database("CREATE TABLE t (x)"), "not a Drift Sentinel store"},
		"a newer schema":   {database("PRAGMA user_version = 2"), "newer release"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "db")
			if err := tc.make(path); err != nil {
				t.Fatal(err)
			}
			before, _ := os.ReadFile(path)
			if _, err := sqlite.Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
			if after, _ := os.ReadFile(path); string(after) != string(before) {
				t.Error("the file was changed")
			}
		})
	}
}
