package liveread_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/liveread"
)

// site has bucket b0 in a stack whose locks can be seen, and a feed that is silent until a test delivers it.
type site struct {
	*rig.Rig
	states *rig.Bucket
	api    *gcptest.Resources
}

func newSite(t *testing.T) site {
	r, states := rig.WithBucket(t)
	r.Pass(time.Hour)
	return site{r, states, r.UseLiveReads()}
}

func (s site) delivers(messages ...feed.Message) {
	s.Helper()
	for _, m := range messages {
		s.Must(s.Ingest.Process(s.Context(), m))
	}
}

func (s site) entry(replacements ...string) feed.Message {
	entry := string(s.Call("b0", "ops@example.com", 0).Data)
	return feed.Message{Data: []byte(strings.NewReplacer(replacements...).Replace(entry))}
}

// edits changes the team, delivers the audit entry, and returns the feed's message.
func (s site) edits(team string) feed.Message {
	s.Helper()
	return s.changesWith(rig.Gcloud, team)
}

// changesWith is edits with some user agent. With none, the author is unknown.
func (s site) changesWith(agent, team string) feed.Message {
	s.Helper()
	s.Pass(time.Minute)
	message, entry := s.Change("b0", "team", team), s.CallWith(agent, "b0", "ops@example.com")
	s.Pass(2 * time.Second)
	s.delivers(entry)
	return message
}

// staleMessage shows a team that the bucket no longer has, under the present time.
func (s site) staleMessage(team string) feed.Message {
	s.Pass(time.Hour)
	now := maps.Clone(s.Cloud["b0"])
	s.Cloud["b0"]["team"] = team
	defer func() { s.Cloud["b0"] = now }()
	return s.Change("b0", "team", team)
}

func (s site) wantReads(n int) {
	s.Helper()
	if got := s.api.TakeRequests(); len(got) != n {
		s.Fatalf("%d reads, want %d: %.300q", len(got), n, got)
	}
}

func (s site) onlyFinding() wire.View {
	s.Helper()
	status, err := s.Query.Status(s.Context(), true)
	s.Must(err)
	if len(status.Findings) != 1 {
		s.Fatalf("findings: %s", docs.Encode(status.Findings))
	}
	return status.Findings[0].View
}

func TestAnEntryOpensDriftAndTheFeedAddsNothing(t *testing.T) {
	s := newSite(t)
	first := s.edits("data")
	if got, want := s.api.TakeRequests(), []string{"GET storage.googleapis.com/storage/v1/b/b0?fields=labels"}; !slices.Equal(got, want) {
		t.Errorf("requests: %q, want %q", got, want)
	}
	s.Topic.Want(engine.Opened)
	if s.Topic.Notices[0].Findings[0].Actor.Principal != "ops@example.com" {
		t.Errorf("the notice is %s", s.Topic.Notices[0].JSON())
	}
	second, third := s.edits("billing"), s.edits("web")
	before := docs.Encode(s.onlyFinding())

	s.Wait(5*time.Hour, time.Hour)
	s.delivers(second, third, first, second)
	s.Wait(8*time.Hour, time.Hour)
	s.Topic.Want(engine.Opened, engine.Closed, engine.Opened)
	s.wantReads(2)
	if after := docs.Encode(s.onlyFinding()); !bytes.Equal(before, after) {
		t.Errorf("the feed changed the finding from\n%s to\n%s", before, after)
	}
}

func TestAnOldValueWithANewDateLeadsToAReadAndNoFinding(t *testing.T) {
	s := newSite(t)
	s.edits("data")
	s.edits("billing")
	s.wantReads(2)
	stale := s.staleMessage("data")
	s.Pass(time.Minute)
	s.delivers(stale, stale)
	s.wantReads(1)
	s.Wait(8*time.Hour, time.Hour)
	s.WantFindings("")
	s.Topic.Want(engine.Opened, engine.Closed)
}

func TestAnEditWhoseEntryIsLostOpensAfterARecentRead(t *testing.T) {
	for _, failure := range []int{0, http.StatusForbidden} {
		t.Run(fmt.Sprint(failure), func(t *testing.T) {
			s := newSite(t)
			s.edits("billing")
			s.api.Fail(failure)
			s.Pass(time.Minute)
			s.Edit("b0", "team", "data")
			s.wantReads(2)
			s.Topic.Want(engine.Opened)
		})
	}
}

// The API shows the old value for two seconds. The feed's message may be dated before its entry or after.
func TestAnAPIThatTrailsAChangeHidesNothing(t *testing.T) {
	for _, order := range []string{"entry, feed", "feed, entry", "lost entry"} {
		for _, skew := range []time.Duration{0, time.Second} {
			t.Run(fmt.Sprint(order, " ", skew), func(t *testing.T) {
				s := newSite(t)
				s.edits("billing")
				s.Pass(10 * time.Minute)
				entry, message := s.entry(), s.Change("b0", "team", "data")
				s.Pass(skew)
				if skew > 0 {
					entry = s.entry()
				}
				s.Cloud["b0"]["team"] = "billing"
				s.Pass(time.Second)
				s.delivers(map[string][]feed.Message{"entry, feed": {entry, message}, "feed, entry": {message, entry}, "lost entry": {message}}[order]...)
				s.Cloud["b0"]["team"] = "data"
				s.Wait(3*time.Minute, time.Minute)
				s.Topic.Want(engine.Opened)
			})
		}
	}
}

func TestTheFeedOverrulesAStaleReadThatCannotBeMadeAgain(t *testing.T) {
	s := newSite(t)
	entry, message := s.entry(), s.Change("b0", "team", "data")
	s.Cloud["b0"]["team"] = "billing"
	s.Pass(time.Second)
	s.delivers(entry)
	s.api.Fail(http.StatusForbidden)
	s.Pass(time.Hour)
	s.delivers(message)
	s.Topic.Want(engine.Opened)
}

func TestEveryCallSinceTheLastObservationIsACandidate(t *testing.T) {
	for want, read := range map[string]func(site){
		"ambiguous": func(s site) { s.delivers(s.entry("ops@", "other@")) },
		"known":     func(s site) { s.Must(s.Reads.ReadNow(s.Context(), "b0")) },
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			s.api.Fail(http.StatusForbidden)
			s.edits("data")
			s.api.Fail(0)
			s.Pass(time.Hour)
			read(s)
			if s.onlyFinding().Actor.Status != want {
				t.Errorf("the actor is %+v", s.onlyFinding().Actor)
			}
		})
	}
}

func TestAReplaySettlesWhatAReadFinds(t *testing.T) {
	r := rig.New(t)
	r.Options.Grace.Period = 5 * time.Minute
	r.UseLiveReads()
	r.Manage("b0")
	r.Change("b0", "team", "data")
	replay := r.Ingest.Replay()
	r.Must(replay.Process(t.Context(), r.Call("b0", "ops@example.com", 0)))
	r.Must(replay.Settle(t.Context()))
	r.WantFindings("b0 team open")
}

func TestATickWithTheSettingOffLeavesDueReadsAlone(t *testing.T) {
	s := newSite(t)
	s.delivers(s.states.Write(rig.LockObject, "{}"))
	s.edits("billing")
	s.delivers(s.states.Remove(rig.LockObject))
	s.Pass(6 * time.Minute)
	laptop := s.Options
	laptop.LiveReads = false
	_, err := app.Wire(laptop).Ingest.Tick(t.Context(), outbox.FlushOptions{})
	s.Must(err)
	s.wantReads(0)
	s.Wait(time.Minute, time.Minute)
	s.wantReads(1)
}

func TestALongOperationIsReadWhenItHasEnded(t *testing.T) {
	s := newSite(t)
	s.delivers(s.entry(`"protoPayload"`, `"operation": {"id": "1", "first": true}, "protoPayload"`))
	s.Pass(time.Minute)
	s.delivers(s.entry(`"protoPayload"`, `"operation": {"id": "2", "last": true}, "protoPayload"`, `"code": 0`, `"code": 13`))
	s.delivers(s.entry(`"protoPayload"`, `"operation": {"id": "1"}, "protoPayload"`))
	s.wantReads(0)
	s.Cloud["b0"]["team"] = "data"
	s.delivers(s.entry(`"protoPayload"`, `"operation": {"id": "1", "last": true}, "protoPayload"`))
	s.Topic.Want(engine.Opened)
}

func TestNotFoundIsADeletionOnlyAfterADelete(t *testing.T) {
	s := newSite(t)
	delete(s.Cloud, "b0")
	s.delivers(s.entry())
	s.Wait(10*time.Minute, time.Minute)
	s.WantFindings("")
	s.delivers(s.entry("buckets.update", "buckets.delete"))
	s.Wait(10*time.Minute, time.Minute)
	s.WantFindings("b0 deleted open")
	s.wantReads(2)
}

func TestASecondDeletionOutlastsARecreationThatIsInDoubt(t *testing.T) {
	s := newSite(t)
	delete(s.Cloud, "b0")
	s.delivers(s.entry("buckets.update", "buckets.delete"))
	s.Pass(time.Minute)
	recreated := s.Now()
	s.Pass(time.Minute)
	s.api.Fail(http.StatusForbidden)
	const asset = `{"name": "//storage.googleapis.com/b0", "assetType": "storage.googleapis.com/Bucket", "updateTime": %q, "resource": {"data": {"labels": %s}}}`
	s.delivers(feed.Message{Data: fmt.Appendf(nil, `{"deleted": true, "asset": `+asset+`, "priorAsset": `+asset+`}`,
		s.Now().Format(time.RFC3339Nano), "{}", recreated.Format(time.RFC3339Nano), docs.Encode(rig.Declared()))})
	s.Wait(10*time.Minute, time.Minute)
	s.WantFindings("b0 deleted open")
}

func TestAnEditThatARecheckFindsOpensWhenTheFeedDatesIt(t *testing.T) {
	s := newSite(t)
	s.states.Write(rig.LockObject, "{}")
	s.changesWith(rig.NoAgent, "passing")
	s.delivers(s.states.Remove(rig.LockObject))
	s.Pass(5 * time.Minute)
	edit := s.Change("b0", "team", "data")
	_, err := s.Ingest.Tick(t.Context(), outbox.FlushOptions{})
	s.Must(err)
	s.WantFindings("b0 team pending")
	s.delivers(edit)
	s.WantFindings("b0 team open")
}

func TestReadsWaitForTheEndOfARun(t *testing.T) {
	s := newSite(t)
	s.delivers(s.states.Write(rig.LockObject, "{}"))
	s.changesWith(rig.NoAgent, "passing")
	s.changesWith(rig.NoAgent, "web")
	s.Wait(20*time.Minute, time.Minute)
	s.wantReads(0)
	s.delivers(s.states.Write(rig.StateObject, s.State(s.Cloud["b0"], "b0")), s.states.Remove(rig.LockObject))
	s.Wait(6*time.Minute, time.Minute)
	s.wantReads(1)
	s.WantFindings("") // not even one that awaits the feed
	s.Topic.Want()
}

func TestAReadInsideAnUnheardRunIsMadeAgainAfterIt(t *testing.T) {
	s := newSite(t)
	s.states.Write(rig.LockObject, "{}")
	s.changesWith(rig.NoAgent, "passing")
	s.Change("b0", "team", "billing")
	s.Pass(time.Second)
	s.delivers(s.states.Remove(rig.LockObject))
	s.Wait(8*time.Hour, 10*time.Minute)
	s.wantReads(2)
	s.Topic.Want()
}

func TestAThousandEntriesCostAtMostTenReads(t *testing.T) {
	s := newSite(t)
	other := app.Wire(s.Options)
	for round := range 100 {
		s.Change("b0", "team", fmt.Sprint("team-", round))
		var entries []feed.Message
		for range 10 {
			s.Pass(time.Second)
			entries = append(entries, s.entry())
		}
		s.Must(parallel.Each(2, []int{0, 1}, func(i int) error {
			instance := []app.UseCases{s.UseCases, other}[i]
			return parallel.Each(1, entries[5*i:5*i+5], func(m feed.Message) error { return instance.Ingest.Process(t.Context(), m) })
		}))
	}
	s.Wait(11*time.Minute, time.Minute)
	if reads := len(s.api.TakeRequests()); reads > 10 {
		t.Errorf("%d reads", reads)
	}
	if got := *s.onlyFinding().Actual; got != "team-99" {
		t.Errorf("the finding shows %s, and not the last value", got)
	}
}

func TestAStormIsPacedAndTicksFinishIt(t *testing.T) {
	r := rig.New(t)
	api, names := r.UseLiveReads(), rig.Buckets(500)
	r.Manage(names...)
	r.Pass(time.Hour)
	for _, name := range names {
		r.Change(name, "team", "data")
		r.Must(r.Ingest.Process(t.Context(), r.Call(name, "ops@example.com", 0)))
	}
	atOnce := len(api.TakeRequests())
	r.Wait(3*time.Minute, time.Minute)
	if later := len(api.TakeRequests()); atOnce != 200 || later != 300 {
		t.Errorf("%d reads at once and %d by ticks, want 200 and 300", atOnce, later)
	}
	r.Topic.Want(rig.Times(500, engine.Opened)...)
}

func TestAFailedReadIsLeftToTheFeedAndShown(t *testing.T) {
	for status, want := range map[int]struct {
		reads int
		words string
	}{
		http.StatusForbidden:          {2, "storage.buckets.get"},
		http.StatusTooManyRequests:    {1, "429"},
		http.StatusServiceUnavailable: {2, "503"},
	} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			s := newSite(t)
			s.api.Fail(status)
			message := s.edits("data")
			s.delivers(s.entry())
			s.Wait(time.Hour, time.Minute)
			s.wantReads(want.reads)
			s.Topic.Want()
			report, err := s.Query.HealthReport(t.Context())
			s.Must(err)
			if got := fmt.Sprint(report.ReadFailures); !strings.Contains(got, want.words) || strings.Contains(got, "not a label") {
				t.Errorf("doctor would say %s", got)
			}
			s.delivers(message)
			s.Topic.Want(engine.Opened)
		})
	}
}

func TestAnOverdueReadIsLeftToTheFeedAndShown(t *testing.T) {
	for name, judgeRecord := range map[string]func(site){
		"by a tick":       func(s site) { s.Wait(time.Minute, time.Minute) },
		"by a new policy": func(s site) { s.ApplyPolicy("lock_ttl: 4h") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.delivers(s.states.Write(rig.LockObject, "{}"))
			s.edits("data")
			s.Pass(30 * time.Minute) // with no tick
			judgeRecord(s)
			s.wantReads(0)
			report, err := s.Query.HealthReport(t.Context())
			s.Must(err)
			if got := fmt.Sprint(report.ReadFailures); !strings.Contains(got, "storage.googleapis.com/b0: it waited too long") {
				t.Errorf("doctor would say %s", got)
			}
		})
	}
}

func TestWhatNoStackClaimsIsReadOnlyUnderRequirements(t *testing.T) {
	s := newSite(t)
	s.Edit("stray", "team", "billing")
	s.delivers(s.Call("stray", "ops@example.com", 0), s.Call("unknown", "ops@example.com", 0))
	s.wantReads(0)
	s.ApplyPolicy("require: [{labels: {team: {}}}]")
	s.Change("stray", "team", rig.Gone)
	s.delivers(s.Call("stray", "ops@example.com", 0))
	s.Wait(6*time.Minute, time.Minute)
	s.WantFindings("stray team open")
}

func TestTheCreationOfAnUnclaimedResourceIsNotRead(t *testing.T) {
	s := newSite(t)
	created := func(name string) feed.Message {
		return s.entry("buckets.update", "buckets.create", "buckets/b0", "buckets/"+name)
	}
	s.delivers(created("entry-first"))
	s.Edit("entry-first", "team", "billing")
	s.Edit("feed-first", "team", "billing")
	s.delivers(created("feed-first"))
	s.Wait(time.Hour, 10*time.Minute)

	s.ApplyPolicy("require: [{labels: {team: {}}}]")
	s.delivers(created("not-yet-shown"))
	s.Wait(8*time.Hour, time.Hour)
	s.wantReads(0)
	s.WantFindings("")
	s.Topic.Want()
}

func TestAReplacementByAnApplyIsReadOnceAndIsNoDrift(t *testing.T) {
	s := newSite(t)
	byProvider := func(method string) feed.Message {
		return s.entry("buckets.update", method, "google-cloud-sdk gcloud/540.0.0", "Terraform/1.15.5 terraform-provider-google/7.33.0")
	}
	s.delivers(s.states.Write(rig.LockObject, "{}"))
	s.Pass(time.Minute)
	labels := s.Cloud["b0"]
	delete(s.Cloud, "b0")
	s.delivers(byProvider("buckets.delete"))
	s.Pass(time.Minute)
	labels["team"] = "web"
	s.Cloud["b0"] = labels
	s.delivers(byProvider("buckets.create"))
	s.Pass(time.Minute)
	s.delivers(s.states.Write(rig.StateObject, s.State(labels, "b0")), s.states.Remove(rig.LockObject))
	s.Wait(20*time.Minute, time.Minute)
	s.wantReads(1)
	s.WantFindings("")
	s.Topic.Want()
}

func TestARecreationByHandIsJudgedByItsLabels(t *testing.T) {
	s := newSite(t)
	labels := s.Cloud["b0"]
	delete(s.Cloud, "b0")
	s.delivers(s.entry("buckets.update", "buckets.delete"))
	s.Wait(10*time.Minute, time.Minute)
	s.WantFindings("b0 deleted open")
	s.Cloud["b0"] = labels
	s.delivers(s.entry("buckets.update", "buckets.create"))
	s.wantReads(2)
	s.WantFindings("")
}

func TestWithTheSettingOffOnlyAUserReads(t *testing.T) {
	s := newSite(t)
	s.Options.LiveReads = false
	s.UseCases = app.Wire(s.Options)
	s.delivers(s.edits("data"))
	s.Change("b0", "team", "billing")
	s.Pass(time.Second)
	s.Must(s.Reads.ReadNow(t.Context(), "b0"))
	s.Topic.Want(engine.Opened, engine.Closed)
	s.Edit("b0", "team", "web")
	s.Topic.Want(engine.Opened, engine.Closed, engine.Opened)
	s.wantReads(1)
}

func TestKeysThatTheAPICannotShowStayAsTheyWere(t *testing.T) {
	s := newSite(t)
	const name, hidden = "projects/demo/locations/us-east1/services/web", "run.googleapis.com/launch-stage"
	_, err := s.TrySync(`{"version": 4, "terraform_version": "1.15.5", "lineage": "run", "serial": 1, "resources": [{"mode": "managed",
		"type": "google_cloud_run_service", "name": "web", "instances": [{"attributes": {"name": "web", "project": "demo", "location": "us-east1",
		"metadata": [{"labels": {"team": "billing", "` + hidden + `": "beta"}}]}}]}]}`)
	s.Must(err)
	edit := func(team string) {
		s.Pass(time.Hour)
		s.Cloud["web"] = rig.Labels{"team": team}
		s.delivers(s.entry("storage.googleapis.com", "run.googleapis.com", "projects/_/buckets/b0", name))
		s.Wait(6*time.Minute, time.Minute)
		s.wantReads(1)
	}
	feedShows := func(team, stage string) {
		s.delivers(feed.Message{Data: fmt.Appendf(nil, `{"asset": {"name": "//run.googleapis.com/%s", "assetType": "run.googleapis.com/Service",
			"updateTime": %q, "resource": {"data": {"metadata": {"labels": {"team": %q, %q: %q}}}}}}`, name, s.Now().Format(time.RFC3339), team, hidden, stage)})
		s.Wait(6*time.Minute, time.Minute)
	}
	edit("billing")
	s.WantFindings("")
	feedShows("billing", "beta")
	edit("data")
	s.WantFindings("web team open")
	feedShows("data", "alpha")
	s.WantFindings("web " + hidden + " open, web team open")
}

func TestTheTimeToANoticeIsLoggedBySource(t *testing.T) {
	s := newSite(t)
	var log bytes.Buffer
	s.Options.Log = app.NewLog(&log)
	s.UseCases = app.Wire(s.Options)
	s.edits("data")
	s.Pass(8 * time.Hour)
	message := s.Change("b0", "team", "web")
	s.Pass(30 * time.Minute)
	s.delivers(message)
	for _, want := range []string{`"source":"read","seconds":2}`, `"source":"feed","seconds":1800}`} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %s:\n%s", want, &log)
		}
	}

	s.Wait(time.Minute, time.Minute)
	report, err := s.Query.HealthReport(t.Context())
	s.Must(err)
	if d := report.FeedDelays; d.Events() != 1 || d.Within(50) != time.Hour || d.Longest() != 30*time.Minute {
		t.Errorf("doctor would report %+v", d)
	}
}

// failingFor answers with an error for the resources that it lists, and counts the reads.
type failingFor struct {
	liveread.Reader
	errs  map[string]error
	reads int
}

func (f *failingFor) Read(ctx context.Context, get catalog.Request) (map[label.Field]label.Labels, error) {
	f.reads++
	name, _, _ := strings.Cut(path.Base(get.Target), "?")
	if err := f.errs[name]; err != nil {
		return nil, err
	}
	return f.Reader.Read(ctx, get)
}

func TestOnlyAnAPIThatIsDownOrAsksForItIsPaused(t *testing.T) {
	odd := errors.New("the answer is not a JSON object")
	for name, tc := range map[string]struct {
		errs      map[string]error
		wantReads int
	}{
		"odd answers":          {map[string]error{"b0": odd, "b1": odd, "b2": odd}, 5},
		"one that fails":       {map[string]error{"b0": feed.ErrUnavailable}, 5},
		"three that fail":      {map[string]error{"b0": feed.ErrUnavailable, "b1": feed.ErrUnavailable, "b2": feed.ErrUnavailable}, 3},
		"a request for a rest": {map[string]error{"b0": feed.ErrTooManyRequests}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.UseLiveReads()
			api := &failingFor{Reader: r.Options.Resources, errs: tc.errs}
			r.Options.Resources = api
			r.UseCases = app.Wire(r.Options)
			r.Manage(rig.Buckets(5)...)
			for _, bucket := range rig.Buckets(5) {
				r.Change(bucket, "team", "data")
				r.Must(r.Ingest.Process(t.Context(), r.Call(bucket, "ops@example.com", 0)))
			}
			if api.reads != tc.wantReads {
				t.Errorf("%d reads, want %d", api.reads, tc.wantReads)
			}
		})
	}
}
