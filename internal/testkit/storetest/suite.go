// Package storetest is the conformance suite that every store passes.
package storetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Run runs the suite. open returns two handles on one new, empty database, as two processes would have.
func Run(t *testing.T, open func(t *testing.T) (a, b store.Store)) {
	for name, test := range map[string]func(a, b handle){
		"a document reads back as written":    roundTrip,
		"a stale writer is refused":           staleWriter,
		"a commit is all or nothing":          atomicity,
		"a requirement fences a commit":       requirement,
		"due documents come in order":         dueQuery,
		"tags follow their document":          tagQuery,
		"a page is bounded in bytes":          pageBytes,
		"concurrent writers lose no update":   concurrentWriters,
		"a newer format is refused and stays": newerFormat,
		"an oversized document is refused":    oversized,
	} {
		t.Run(name, func(t *testing.T) {
			a, b := open(t)
			test(handle{t, a}, handle{t, b})
		})
	}
}

const kind store.Kind = "things"

var noon = time.Date(2026, 1, 5, 12, 0, 0, 123456000, time.UTC)

type handle struct {
	*testing.T
	store.Store
}

func doc(id string, body any) store.Doc {
	return store.Doc{Ref: store.Ref{Kind: kind, ID: id}, Format: docs.Format, Body: docs.Encode(body)}
}

func (h handle) get(id string) store.Doc {
	h.Helper()
	docs, err := h.Get(h.Context(), store.Ref{Kind: kind, ID: id})
	if err != nil {
		h.Fatal(err)
	}
	return docs[0]
}

func (h handle) commit(want error, writes ...store.Write) {
	h.Helper()
	if err := h.Commit(h.Context(), writes...); !errors.Is(err, want) {
		h.Fatalf("commit: got %v, want %v", err, want)
	}
}

func (h handle) finds(q store.Query, want ...string) {
	h.Helper()
	q.Kind, q.Limit = kind, 2
	var got []string
	for page, err := range store.Pages(h.Context(), h.Store, q) {
		if err != nil {
			h.Fatal(err)
		}
		for _, d := range page {
			got = append(got, d.ID)
		}
	}
	if !slices.Equal(got, want) {
		h.Errorf("%+v found %q, want %q", q, got, want)
	}
}

func roundTrip(a, b handle) {
	want := doc("one", "héllo")
	want.Index = store.Index{Due: noon, Tags: []string{"x", "stack:a/b"}, Expires: noon.Add(time.Hour)}
	a.commit(nil, store.Write{Doc: want})
	got, err := b.Get(b.Context(), store.Ref{Kind: kind, ID: "none"}, want.Ref, store.Ref{Kind: "others", ID: "one"})
	if err != nil {
		b.Fatal(err)
	}
	want.Version = got[1].Version
	absent := []store.Doc{{Ref: store.Ref{Kind: kind, ID: "none"}}, {Ref: store.Ref{Kind: "others", ID: "one"}}}
	if diff := cmp.Diff([]store.Doc{absent[0], want, absent[1]}, got); diff != "" || want.Version == 0 {
		b.Errorf("version %d, and (-want +got):\n%s", want.Version, diff)
	}
	want.Index = store.Index{}
	b.commit(nil, store.Write{Doc: want})
	if diff := cmp.Diff(store.Index{}, a.get("one").Index, cmpopts.EquateEmpty()); diff != "" {
		a.Errorf("the index was not cleared:\n%s", diff)
	}
}

func staleWriter(a, b handle) {
	a.commit(nil, store.Write{Doc: doc("one", 1)})
	b.commit(store.ErrConflict, store.Write{Doc: doc("one", 2)})
	stale, fresh := b.get("one"), a.get("one")
	fresh.Body = docs.Encode(3)
	a.commit(nil, store.Write{Doc: fresh})
	b.commit(store.ErrConflict, store.Write{Doc: stale})
	b.commit(store.ErrConflict, store.Write{Op: store.Delete, Doc: stale})

	a.commit(nil, store.Write{Op: store.Delete, Doc: a.get("one")})
	b.commit(store.ErrConflict, store.Write{Doc: stale})
	b.commit(nil, store.Write{Op: store.Delete, Doc: doc("one", nil)})
	a.commit(nil, store.Write{Op: store.Set, Doc: doc("one", 1)})
	b.commit(store.ErrConflict, store.Write{Doc: stale})
}

func atomicity(a, _ handle) {
	a.commit(nil, store.Write{Doc: doc("taken", 1)})
	a.commit(store.ErrConflict, store.Write{Doc: doc("new", 1)}, store.Write{Doc: doc("taken", 2)})
	a.finds(store.Query{}, "taken")
}

func requirement(a, b handle) {
	fence := doc("fence", 1)
	a.commit(nil, store.Write{Doc: fence})
	a.commit(nil, store.Write{Op: store.Require, Doc: fence}, store.Write{Doc: doc("first", 1)})
	if got := string(b.get("fence").Body); got != "1" {
		b.Errorf("the required document became %q", got)
	}
	b.commit(nil, store.Write{Op: store.Delete, Doc: fence})
	a.commit(store.ErrConflict, store.Write{Op: store.Require, Doc: fence}, store.Write{Doc: doc("second", 1)})
	a.finds(store.Query{}, "first")
}

func dueQuery(a, b handle) {
	for id, due := range map[string]time.Time{
		"never": {}, "later": noon.Add(time.Microsecond), "z-first": noon.Add(-time.Hour), "a": noon, "b": noon, "c": noon,
	} {
		d := doc(id, 0)
		d.Due = due
		a.commit(nil, store.Write{Doc: d})
	}
	b.finds(store.Query{DueBy: noon}, "z-first", "a", "b", "c")
}

func tagQuery(a, b handle) {
	for id, tags := range map[string][]string{"a": {"x", "y"}, "b": {"y"}, "c": {"x"}, "d": nil, "e": {"x", "x"}} {
		d := doc(id, 0)
		d.Tags = tags
		a.commit(nil, store.Write{Doc: d})
	}
	b.finds(store.Query{Tag: "x"}, "a", "c", "e")
	retagged := a.get("c")
	retagged.Tags = []string{"y"}
	a.commit(nil, store.Write{Doc: retagged}, store.Write{Op: store.Delete, Doc: a.get("a")})
	b.finds(store.Query{Tag: "x"}, "e")
	b.finds(store.Query{Tag: "y"}, "b", "c")
	b.finds(store.Query{AnyTag: []string{"y", "unused", "x"}}, "b", "c", "e")
	b.finds(store.Query{}, "b", "c", "d", "e")
}

// concurrentWriters counts in one document and commits a second with each step, as a transition
// commits with its notice.
func concurrentWriters(a, b handle) {
	const writers, steps = 8, 5
	var wg sync.WaitGroup
	for i := range writers {
		h := []handle{a, b}[i%2]
		wg.Go(func() {
			for done := 0; done < steps; {
				switch err := h.increment(); {
				case err == nil:
					done++
				case !errors.Is(err, store.ErrConflict):
					h.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	want := []string{"counter"}
	for n := range writers * steps {
		want = append(want, fmt.Sprintf("step-%02d", n))
	}
	a.finds(store.Query{}, want...)
}

func (h handle) increment() error {
	found, err := h.Get(h.Context(), store.Ref{Kind: kind, ID: "counter"})
	if err != nil {
		return err
	}
	var n int
	if err := docs.Decode(found[0], &n); err != nil {
		return err
	}
	next := doc("counter", n+1)
	next.Version = found[0].Version
	return h.Commit(h.Context(), store.Write{Doc: next}, store.Write{Op: store.Set, Doc: doc(fmt.Sprintf("step-%02d", n), n)})
}

func newerFormat(a, b handle) {
	future := doc("counter", 41)
	future.Format++
	a.commit(nil, store.Write{Doc: future})
	if err := b.increment(); !errors.Is(err, docs.ErrNewerFormat) {
		b.Errorf("got %v, want %v", err, docs.ErrNewerFormat)
	}
	if got := a.get("counter"); got.Format != future.Format || string(got.Body) != "41" {
		a.Errorf("the document became format %d, %s", got.Format, got.Body)
	}
}

func oversized(a, _ handle) {
	d := doc("big", nil)
	d.Body = make([]byte, store.MaxBody+1)
	a.commit(store.ErrTooLarge, store.Write{Doc: d})
	d.Body = d.Body[1:]
	a.commit(nil, store.Write{Doc: d})
}

func pageBytes(a, b handle) {
	ids := []string{"a", "b", "c", "d", "e"}
	for _, id := range ids {
		d := doc(id, strings.Repeat("x", 400))
		d.Index = store.Index{Due: noon, Tags: []string{"x", id}}
		a.commit(nil, store.Write{Doc: d})
	}
	for _, q := range []store.Query{{}, {Tag: "x"}, {AnyTag: ids}, {DueBy: noon}} {
		q.Kind, q.Limit, q.MaxBytes = kind, 100, 1000
		if page, err := b.Find(b.Context(), q); err != nil || len(page) != 3 {
			b.Errorf("%+v found %d documents (%v), want 3", q, len(page), err)
		}
		q.MaxBytes = 1
		b.finds(q, ids...)
	}
}
