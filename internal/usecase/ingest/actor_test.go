package ingest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

func TestActorsThatComeFirstAreInTheNotice(t *testing.T) {
	const denied = 7
	for name, tc := range map[string]struct {
		calls  map[string]int
		status string
		words  string
	}{
		"one":        {map[string]int{"ops@example.com": 0, "intern@example.com": denied}, "known", "ops@example.com, via gcloud"},
		"several":    {map[string]int{"ops@example.com": 0, "ci@example.com": 0}, "ambiguous", "ci@example.com"},
		"none works": {map[string]int{"intern@example.com": denied}, "unknown", "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Manage("b0")
			for principal, code := range tc.calls {
				r.Must(r.Ingest.Process(t.Context(), r.Call("b0", principal, code)))
			}
			r.Edit("b0", "team", "data")
			r.Expect("0s #drift: " + tc.words)
			if got := r.Topic.Notices[0].Findings[0].Actor.Status; got != tc.status {
				t.Errorf("the actor is %s, want %s", got, tc.status)
			}
		})
	}
}

func TestALateActorEditsTheMessageAndPublishesNothing(t *testing.T) {
	r := rig.New(t)
	r.Bot = true
	r.Manage("b0")
	entry := r.Call("b0", "ops@example.com", 0)
	r.Edit("b0", "team", "data")
	r.Wait(10*time.Second, 10*time.Second)
	r.Must(r.Ingest.Process(t.Context(), entry))
	r.Wait(time.Minute, 10*time.Second)

	r.Expect("0s #drift: unknown")
	r.Topic.Want(engine.Opened)
	if edits := r.Slack.Edits(); len(edits) != 1 || !strings.Contains(edits[0].All, "ops@example.com") {
		t.Errorf("edits: %+v", edits)
	}
	if status, err := r.Query.Status(t.Context(), false); err != nil || status.Findings[0].Actor.Principal != "ops@example.com" {
		t.Errorf("status: %+v, %v", status, err)
	}
}

func TestAnEntryThatMeetsNoChangeExpires(t *testing.T) {
	r := rig.New(t)
	r.Must(r.Ingest.Process(t.Context(), r.Call("stranger", "ops@example.com", 0)))
	for _, want := range []int{1, 0} {
		r.Wait(16*24*time.Hour, 24*time.Hour)
		if docs, err := r.Meter.Find(t.Context(), store.Query{Kind: "records", Limit: 9}); err != nil || len(docs) != want {
			t.Errorf("at %v: %d records, want %d (%v)", r.Now(), len(docs), want, err)
		}
	}
}
