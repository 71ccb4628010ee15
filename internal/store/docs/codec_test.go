package docs_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

func TestPeek(t *testing.T) {
	doc := func(format int, body string) store.Doc {
		return store.Doc{Version: 1, Format: format, Body: []byte(body)}
	}
	for name, tc := range map[string]struct {
		doc  store.Doc
		want int
	}{
		"after a nested member of its name": {doc(docs.Format, `{"a": {"n": 1}, "n": 2, "unread": `), 2},
		"absent":                            {doc(docs.Format, `{"a": "n"}`), 0},
		"of another type":                   {doc(docs.Format, `{"n": "2"}`), 0},
		"of a newer format":                 {doc(docs.Format+1, `{"n": 2}`), 0},
		"of no document":                    {store.Doc{}, 0},
	} {
		var got int
		if found := docs.Peek(tc.doc, "n", &got); got != tc.want || found != (tc.want != 0) {
			t.Errorf("%s: %d, %v; want %d", name, got, found, tc.want)
		}
	}
}
