//go:build unix

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// endlessGrace shows that whatever opens has not waited for its grace.
const endlessGrace = 24 * time.Hour

// watched is a deployment that follows the bucket "states": its notifications and the feed go
// through a push subscription to the server, which keeps its records in Firestore.
type watched struct {
	*site
	storage string
	events  *eventTopic
	inbox   *inbox
}

func newWatched(t *testing.T, grace time.Duration) *watched {
	t.Helper()
	w := &watched{site: newSite(t)}
	w.useFirestore(testenv.Firestore(t))
	w.storage = testenv.FakeGCS(t, testenv.PubSub(t), w.project, "events")
	w.setenv("STORAGE_EMULATOR_HOST", w.storage)
	w.setenv("DRIFT_GRACE", grace.String())
	w.inbox = w.newInbox()
	w.events = w.newEventTopic(w.serve())
	w.call(http.MethodPost, "/storage/v1/b", encode(object{"name": "states"}))
	return w
}

func (w *watched) call(method, path string, body []byte) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.storage+path, bytes.NewReader(body))
	must(w.t, err)
	response, err := client.Do(request)
	must(w.t, err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		w.t.Fatalf("%s %s: %s", method, path, response.Status)
	}
}

// awaitNews waits for the notification of what has happened to a generation made after since.
func (w *watched) awaitNews(event, name string, since time.Time) {
	w.t.Helper()
	w.events.await(event+" of "+name, func(p pushed) bool {
		generation, _ := strconv.ParseInt(p.Attributes["objectGeneration"], 10, 64)
		return p.Attributes["eventType"] == event && p.Attributes["objectId"] == name && generation >= since.UnixMicro()
	})
}

func (w *watched) upload(name string, content []byte) {
	w.t.Helper()
	w.call(http.MethodPost, "/upload/storage/v1/b/states/o?uploadType=media&name="+url.QueryEscape(name), content)
}

// put writes an object, and returns once the server has heard of it.
func (w *watched) put(name string, content []byte) {
	w.t.Helper()
	since := time.Now()
	w.upload(name, content)
	w.awaitNews("OBJECT_FINALIZE", name, since)
}

// remove deletes an object that has never been overwritten, and returns once the server has heard of it.
func (w *watched) remove(name string) {
	w.t.Helper()
	w.call(http.MethodDelete, "/storage/v1/b/states/o/"+url.PathEscape(name), nil)
	w.awaitNews("OBJECT_DELETE", name, time.Time{})
}

// settlesOn waits for the findings. One notification may still be reading the state when another
// has been acknowledged.
func (w *watched) settlesOn(want ...string) {
	w.t.Helper()
	eventually(w.t, fmt.Sprintf("the findings are %q", want), func() bool { return slices.Equal(w.findings(), want) })
}

func TestAppliesAreSilentAndAManualEditIsNot(t *testing.T) {
	t.Parallel()
	w, m := newWatched(t, endlessGrace), newModule(t, "terraform")
	must(t, m.UseBucket(w.storage, "states", "billing"))
	m.declare(nil, nil)
	must(t, m.Init(t.Context()))

	changes := make(chan terraformtest.Change, 10)
	// The feed tells of invoices while the apply runs, and of exports only when the story lets it.
	m.cloud.OnChange(func(c terraformtest.Change) {
		if c.Bucket == "invoices" {
			w.events.deliver(c.Message())
		} else {
			changes <- c
		}
	})
	late := func() (messages [][]byte) {
		for len(changes) > 0 {
			messages = append(messages, (<-changes).Message())
		}
		if len(messages) == 0 {
			t.Fatal("exports has not changed")
		}
		return messages
	}
	apply := func(args ...string) {
		t.Helper()
		since := time.Now()
		m.run(append([]string{"apply", "-auto-approve"}, args...)...)
		w.awaitNews("OBJECT_DELETE", "billing/default.tflock", since)
	}

	t.Log("Five applies create, change, add and remove labels.")
	for i, code := range []labels{
		{"env": "prod", "release": "1"},
		{"env": "prod", "release": "2"},
		{"env": "test", "release": "3", "team": "billing"},
		{"env": "prod"},
		{"env": "prod", "release": "5"},
	} {
		m.declare(code, code)
		apply()
		if i == 2 {
			continue // this apply's event arrives only after the next apply's unlock
		}
		w.events.deliver(late()...)
		w.settlesOn()
	}
	w.inbox.hears()

	t.Log("Someone edits a label.")
	must(t, m.cloud.SetLabel("exports", "env", "dev"))
	w.events.deliver(late()...)
	w.inbox.hears("opened: open exports env: prod -> dev")

	t.Log("A refresh copies the edit into the state.")
	apply("-refresh-only")
	w.settlesOn("open exports env: prod -> dev, absorbed")
	w.inbox.hears()

	t.Log("The next apply puts the label back.")
	apply()
	w.events.deliver(late()...)
	w.inbox.hears("resolved: resolved exports env")
	w.settlesOn()
}

func TestFirstImportNamesStacksAfterTheirPlace(t *testing.T) {
	t.Parallel()
	w := &watched{site: newSite(t), storage: testenv.FakeGCS(t, "", "", "")}
	w.setenv("STORAGE_EMULATOR_HOST", w.storage)
	w.call(http.MethodPost, "/storage/v1/b", encode(object{"name": "states"}))
	for name, content := range map[string][]byte{
		"prod/billing/default.tfstate":          bucketState("a", "invoices", "exports"),
		"prod/billing/europe.tfstate":           bucketState("b", "invoices-eu"),
		"prod/.pulumi/stacks/shop/live.json.gz": checkpoint(t, declared),
		"prod/README.md":                        []byte("not a state"),
		"production/default.tfstate":            bucketState("c", "outside-the-prefix"),
	} {
		w.upload(name, content)
	}
	imported := func() (stacks []string) {
		for _, r := range printed[struct{ Synced []stacksync.Report }](w.run(0, "sync", "--format", "json", "gs://states/prod")).Synced {
			stacks = append(stacks, fmt.Sprintf("%s: %d watched, %d written", r.Stack, r.Watched, r.Written))
		}
		return stacks
	}

	expect(t, "the first import", imported(), []string{
		"states/prod/shop/live: 1 watched, 1 written",
		"states/prod/billing/default: 2 watched, 2 written",
		"states/prod/billing/europe: 1 watched, 1 written",
	})
	expect(t, "the same again", imported(), []string{
		"states/prod/shop/live: 1 watched, 0 written",
		"states/prod/billing/default: 2 watched, 0 written",
		"states/prod/billing/europe: 1 watched, 0 written",
	})
}

func TestALostStateKeepsItsClaims(t *testing.T) {
	t.Parallel()
	const name = "billing/default.tfstate"
	sound := bucketState("billing", "invoices")
	for _, mishap := range []struct {
		health string
		happen func(*watched)
	}{
		{"missing", func(w *watched) { w.remove(name) }},
		{"unreadable", func(w *watched) { w.put(name, sound[:len(sound)/2]) }},
	} {
		t.Run(mishap.health, func(t *testing.T) {
			w := newWatched(t, 0) // with no state to ask, an edit would wait out a grace
			w.put(name, sound)
			w.events.deliver(edits(nil, declared, "invoices")...)

			mishap.happen(w)
			w.inbox.hears("health: states/billing/default is " + mishap.health)
			mentions(t, w.run(0, "status").stdout.String(), "states/billing/default is stale", mishap.health)

			w.events.deliver(edits(declared, changed, "invoices")...)
			w.inbox.hears("opened: open invoices env: prod -> dev")

			w.put(name, sound)
			w.inbox.hears("health: states/billing/default is ok")
			expect(t, "stale stacks", len(w.status().Stale), 0)
			expect(t, "findings", w.findings(), []string{"open invoices env: prod -> dev"})
		})
	}
}

func TestPulumiInABucket(t *testing.T) {
	t.Parallel()
	const stack, lock = ".pulumi/stacks/shop/live.json.gz", ".pulumi/locks/organization/shop/live/4f2b7c1e.json"
	w := newWatched(t, endlessGrace)
	w.put(stack, checkpoint(t, declared))
	w.events.deliver(edits(nil, declared, "assets")...)

	t.Log("An update changes the cloud under its lock, and then writes its checkpoint.")
	w.put(lock, encode(object{"pid": 4242, "username": "ci", "hostname": "runner", "timestamp": time.Now()}))
	w.events.deliver(edits(declared, changed, "assets")...)
	expect(t, "findings under the lock", w.findings(), []string{"pending assets env: prod -> dev"})
	w.put(stack+".bak", checkpoint(t, declared))
	w.put(stack, checkpoint(t, changed))
	w.put(".pulumi/history/shop/live/live-1.checkpoint.json.gz", checkpoint(t, changed))
	w.remove(lock)
	expect(t, "findings after the update", w.findings(), nil)
	w.inbox.hears()

	t.Log("Someone edits a label.")
	w.events.deliver(edits(changed, labels{"env": "dev"}, "assets")...)
	w.inbox.hears("opened: open assets cost-center: cc-1042 -> (absent)")
	expect(t, "the finding's stack", w.status().Findings[0].Stack, "states/shop/live")
}

// deployment is a Pulumi stack of one bucket, "assets".
func deployment(code labels) object {
	const token = "gcp:storage/bucket:Bucket"
	return object{"manifest": object{"time": time.Now()}, "resources": []object{{
		"urn": "urn:pulumi:live::shop::" + token + "::assets", "custom": true, "type": token, "id": "assets",
		"inputs":  object{"name": "assets", "labels": code},
		"outputs": object{"name": "assets", "project": terraformtest.ProjectID, "labels": code, "pulumiLabels": code, "effectiveLabels": code},
	}}}
}

func checkpoint(t *testing.T, code labels) []byte {
	t.Helper()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(encode(object{"version": 3, "checkpoint": object{"stack": "organization/shop/live", "latest": deployment(code)}}))
	must(t, err)
	must(t, packer.Close())
	return packed.Bytes()
}

func TestCheckJudgesABucketsStacksByTheirCode(t *testing.T) {
	t.Parallel()
	w := &watched{site: newSite(t), storage: testenv.FakeGCS(t, "", "", "")}
	w.setenv("STORAGE_EMULATOR_HOST", w.storage)
	w.call(http.MethodPost, "/storage/v1/b", encode(object{"name": "states"}))
	w.upload("billing/default.tfstate", bucketState("a", "invoices"))
	w.upload("billing/europe.tfstate", bucketState("b", "exports"))
	cloud := w.newInventory()
	cloud.change("invoices", nil, declared)
	cloud.change("exports", nil, declared)
	w.write("main.tf", []byte(`terraform {
  backend "gcs" {
    bucket = "states"
    prefix = "billing"
  }
}
locals {
  env = { default = "prod", europe = "stage" }[terraform.workspace]
}
resource "google_storage_bucket" "all" {
  for_each = toset(["invoices", "exports"])
  labels   = { env = local.env, cost-center = "cc-1042" }
}`))

	args := []string{"check", "--format", "json", "--from", "gs://states", "--repo", ".", "--scope", scope}
	expect(t, "findings while the code may be unapplied", describe(printed[*query.Status](w.run(0, args...)).Views()), nil)
	found := printed[*query.Status](w.run(2, append(args, "--applied")...)).Views()
	expect(t, "findings", describe(found), []string{"open exports env: stage -> prod, absorbed"})
	expect(t, "the line", found[0].Code.String(), "main.tf:8")
}
