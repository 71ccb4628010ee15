package ingest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

const saysGuess = "This is a guess"

func TestAGuessIsSaidUntilAnEntryNamesSomeoneElse(t *testing.T) {
	// Each has the team changed by calling edit.
	for guess, tell := range map[string]func(r *rig.Rig, states *rig.Bucket, edit func()){
		"runs-unseen": func(r *rig.Rig, _ *rig.Bucket, edit func()) {
			r.Manage("b0")
			edit()
		},
		"during-run": func(r *rig.Rig, states *rig.Bucket, edit func()) {
			r.Must(r.Ingest.Process(r.Context(), states.Write(rig.StateObject, r.State(rig.Declared(), "b0"))))
			r.Must(r.Ingest.Process(r.Context(), states.Write(rig.LockObject, "{}")))
			edit()
			r.Must(r.Ingest.Process(r.Context(), states.Remove(rig.LockObject)))
		},
	} {
		t.Run(guess, func(t *testing.T) {
			r := rig.New(t)
			r.Bot = true
			states := r.AddBucket()
			r.Edit("b0", "team", "billing")
			var entry feed.Message
			tell(r, states, func() {
				r.Pass(time.Minute)
				entry = r.Call("b0", "ops@example.com", 0)
				r.Edit("b0", "team", "data")
				r.Pass(time.Minute)
			})
			r.Wait(8*time.Hour, time.Hour)
			r.Topic.Want(engine.Opened)
			if notice := string(r.Topic.Notices[0].JSON()); !strings.Contains(notice, `"guess":"`+guess+`"`) {
				t.Errorf("the notice is %s", notice)
			}
			if posts := r.Slack.Posts(); len(posts) != 1 || !strings.Contains(posts[0].All, saysGuess) {
				t.Errorf("posts: %+v", posts)
			}

			r.Must(r.Ingest.Process(t.Context(), entry))
			r.Wait(2*time.Minute, time.Minute)
			r.WantFindings("b0 team open")
			status, err := r.Query.Status(t.Context(), false)
			r.Must(err)
			if finding := string(docs.Encode(status.Findings[0])); strings.Contains(finding, `"guess"`) {
				t.Errorf("the finding is still %s", finding)
			}
			if edits := r.Slack.Edits(); len(edits) != 1 || strings.Contains(edits[0].All, saysGuess) {
				t.Errorf("edits: %+v", edits)
			}
		})
	}
}

func TestAProvidersChangeInNoRunIsAGuess(t *testing.T) {
	r, _ := rig.WithBucket(t)
	r.Pass(time.Hour)
	r.Must(r.Ingest.Process(t.Context(), r.CallWith(rig.Terraform, "b0", "ci@example.com")))
	r.Edit("b0", "team", "data")
	r.Expect("1h0m0s #drift: " + saysGuess)
	if got := r.Topic.Notices[0].Findings[0].Guess; got != engine.MadeByProvider {
		t.Errorf("the guess is %q", got)
	}
}
