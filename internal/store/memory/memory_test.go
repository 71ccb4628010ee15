package memory_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/storetest"
)

func TestConforms(t *testing.T) {
	storetest.Run(t, func(*testing.T) (a, b store.Store) {
		m := &memory.Store{}
		return m, m
	})
}

func TestWritesHideTheBaseAndNeverReachIt(t *testing.T) {
	ctx, base := t.Context(), &memory.Store{}
	write := func(s store.Store, op store.Op, id string) {
		t.Helper()
		if err := s.Commit(ctx, store.Write{Op: op, Doc: store.Doc{Ref: store.Ref{Kind: "k", ID: id}}}); err != nil {
			t.Fatal(err)
		}
	}
	ids := func(s store.Store) (all string) {
		for page, err := range store.Pages(ctx, s, store.Query{Kind: "k", Limit: 2}) {
			if err != nil {
				t.Fatal(err)
			}
			for _, d := range page {
				all += d.ID
			}
		}
		return all
	}
	for _, id := range []string{"a", "b", "d", "e"} {
		write(base, store.Set, id)
	}
	over := &memory.Store{Base: base}
	write(over, store.Delete, "a")
	write(over, store.Delete, "b")
	write(over, store.Set, "c")
	write(over, store.Set, "d")
	if got, under := ids(over), ids(base); got != "cde" || under != "abde" {
		t.Errorf("the overlay lists %q and its base %q, want cde and abde", got, under)
	}
}
