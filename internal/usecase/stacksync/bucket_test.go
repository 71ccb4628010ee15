package stacksync_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

func TestWithNoLockAndACurrentStateDriftOpensAtOnce(t *testing.T) {
	r, _ := rig.WithBucket(t)
	r.Edit("b0", "team", "data")
	r.Expect("0s #drift: in stack states/app/default")
}

func TestAnApplyOfAnHourIsSilentEvenIfNoNotificationArrives(t *testing.T) {
	r, b := rig.WithBucket(t)
	b.Write(rig.LockObject, "{}")
	r.Edit("b0", "team", "data")
	r.Wait(time.Hour, time.Minute)
	r.WantFindings("b0 team pending")
	b.Write(rig.StateObject, r.State(r.Cloud["b0"], "b0"))
	b.Remove(rig.LockObject)
	r.Wait(3*time.Minute, time.Minute)
	r.WantFindings("")
	r.Topic.Want()
}

func TestAStaleLockStopsProtecting(t *testing.T) {
	r, b := rig.WithBucket(t)
	r.ApplyPolicy("lock_ttl: 90m")
	r.Must(r.Ingest.Process(t.Context(), b.Write(rig.LockObject, "{}")))
	r.Edit("b0", "team", "data")
	r.Wait(2*time.Hour, time.Minute)
	r.Expect("1h31m0s #drift: Drift")
	if stacks, err := r.Query.ListStacks(t.Context()); err != nil || !strings.Contains(stacks[0].Cause, "lock is stale") {
		t.Errorf("stacks: %+v, %v", stacks, err)
	}
}

func TestAHoldLastsWhileItIsRenewedUpToALimit(t *testing.T) {
	for renewals, want := range map[int]string{1: "10m0s", 13: "1h10m0s", 60: "3h0m0s"} {
		t.Run(want, func(t *testing.T) {
			r := rig.New(t)
			r.Manage("b0")
			hold := r.Sync.Hold("billing", ownership.UnknownRun)
			r.Must(hold.Renew(t.Context()))
			r.Edit("b0", "team", "data")
			for range renewals - 1 {
				r.Wait(5*time.Minute, time.Minute)
				r.Must(hold.Renew(t.Context()))
			}
			r.Wait(time.Hour, time.Minute)
			r.Expect(want + " #drift: Drift")
		})
	}
}

func TestANotificationDoesNotCancelAnAppliedSync(t *testing.T) {
	r, b := rig.WithBucket(t)
	r.Edit("b0", "team", "data")
	adopted := r.State(r.Cloud["b0"], "b0")
	notification, inner := b.Write(rig.StateObject, adopted), r.Meter.Store
	r.BeforeCommit(func(writes []store.Write) (err error) {
		if writes[0].Kind == "records" {
			r.Meter.Store = inner
			err = r.Ingest.Process(t.Context(), notification)
		}
		return err
	})
	doc, err := reader.Read(strings.NewReader(adopted))
	r.Must(err)
	_, err = r.Sync.Sync(t.Context(), stacksync.Request{Stack: "states/app/default", Document: doc, Applied: true})
	r.Must(err)
	r.Wait(time.Minute, time.Minute)
	r.WantFindings("")
}

func TestASilentBucketIsLookedAtWhateverItsGenerations(t *testing.T) {
	r, b := rig.WithBucket(t)
	b.Write(rig.StateObject, r.State(rig.Declared(), "b0", "b1"))
	b.Objects[rig.StateObject] = statefile.Object{Bucket: "states", Name: rig.StateObject, Generation: 7, Created: r.Now()}
	r.Edit("b1", "team", "data")
	r.Wait(7*time.Hour, time.Hour)
	r.WantFindings("b1 team open")
}

func TestACommandNeitherHurriesNorBlamesWhatTheFunctionWouldNot(t *testing.T) {
	r, b := rig.WithBucket(t)
	r.Wait(time.Minute, time.Minute)
	b.Failure = statefile.ErrRefused
	r.Edit("b0", "team", "data")
	operator := app.Wire(app.Options{Store: r.Meter, Clock: r, Bucket: b, Grace: settings.Grace{Inherit: true}})
	_, err := operator.Admin.Mute(t.Context(), policy.Mute{Match: policy.Matcher{Key: label.Patterns{"other"}}, Until: r.Now().Add(time.Hour)})
	r.Must(err)
	r.WantFindings("b0 team pending")

	if err := operator.Ingest.Process(t.Context(), b.Write(rig.LockObject, "{}")); !errors.Is(err, statefile.ErrRefused) {
		t.Errorf("the operator is not told of the refusal: %v", err)
	}
	if stacks, err := r.Query.ListStacks(t.Context()); err != nil || stacks[0].Stale {
		t.Errorf("stacks: %+v, %v", stacks, err)
	}
}

func TestAFailingTickIsLeftForDoctor(t *testing.T) {
	r, b := rig.WithBucket(t)
	r.Must(errors.Join(r.Ingest.Process(t.Context(), b.Write(rig.LockObject, "{}")), r.Sleep(t.Context(), 5*time.Minute)))
	b.Failure = errors.New("unavailable")
	if _, err := r.Ingest.Tick(t.Context(), outbox.FlushOptions{}); err == nil {
		t.Fatal("the tick did not fail")
	}
	if v, err := r.Query.HealthReport(t.Context()); err != nil || len(v.Failures) != 1 || v.Failures[0].Cause != "unavailable" {
		t.Errorf("vitals: %+v, %v", v, err)
	}
}

func TestABucketThatDoesNotAnswerMeansTheGracePeriod(t *testing.T) {
	r, b := rig.WithBucket(t)
	b.Failure = errors.New("unavailable")
	r.Edit("b0", "team", "data")
	r.Wait(10*time.Minute, time.Minute)
	r.Expect("6m0s #drift: Drift")
}

func TestARefreshThatIsReadAfterTheFixIsStillNotIntent(t *testing.T) {
	r, b := rig.WithBucket(t)
	r.Edit("b0", "team", "data")
	refreshed := b.Write(rig.StateObject, r.State(r.Cloud["b0"], "b0"))
	r.Edit("b0", "team", "billing")
	r.Must(r.Ingest.Process(t.Context(), refreshed))
	r.Wait(time.Hour, time.Minute)
	r.WantFindings("")
	r.Topic.Want(engine.Opened, engine.Closed)
}

func TestAnEditBetweenTwoRunsOpensOnceTheFirstOnesEndIsKnown(t *testing.T) {
	r, b := rig.WithBucket(t)
	r.Pass(time.Hour)
	r.Must(r.Ingest.Process(t.Context(), b.Write(rig.LockObject, "{}")))
	unlocked := b.Remove(rig.LockObject)
	r.Pass(time.Second)
	edit := r.Change("b0", "team", "data")
	r.Pass(time.Second)
	b.Write(rig.LockObject, "{}")
	lockedAt := r.Now()
	refreshed := b.Write(rig.StateObject, r.State(r.Cloud["b0"], "b0"))
	unlockedAgain := b.Remove(rig.LockObject)
	unlockedAgain.Data = fmt.Appendf(nil, `{"timeCreated": %q}`, lockedAt.Format(time.RFC3339Nano))
	for _, message := range []feed.Message{unlockedAgain, refreshed, edit} {
		r.Must(r.Ingest.Process(t.Context(), message))
	}

	// The first delivery stores the lock's end, and fails before it has stored the finding.
	isDown := true
	r.BeforeCommit(func(writes []store.Write) error {
		if isDown && writes[0].Kind == docs.Records {
			return errors.New("the store is down")
		}
		return nil
	})
	if err := r.Ingest.Process(t.Context(), unlocked); err == nil {
		t.Error("the notification would not be delivered again")
	}
	isDown = false
	r.Must(r.Ingest.Process(t.Context(), unlocked))
	r.WantFindings("b0 team open")
}

func TestOnlyALockThatNamesARefreshNeedsNoFeed(t *testing.T) {
	for lock, want := range map[string]string{
		`{"Operation": "OperationTypeRefresh"}`: "b0 team open",
		`{"Operation": "OperationTypeApply"}`:   "b0 team pending",
		`not JSON`:                              "b0 team pending",
	} {
		t.Run(lock, func(t *testing.T) {
			r, b := rig.WithBucket(t)
			r.Pass(time.Hour)
			r.Must(r.Ingest.Process(t.Context(), b.Write(rig.LockObject, lock)))
			edited := rig.Labels{"cost-center": "cc-1", "team": "data"}
			r.Must(r.Ingest.Process(t.Context(), b.Write(rig.StateObject, r.State(edited, "b0"))))
			r.Must(r.Ingest.Process(t.Context(), b.Remove(rig.LockObject)))
			r.WantFindings(want)
		})
	}
}

func TestAStateThatCannotBeReadKeepsItsClaims(t *testing.T) {
	for name, harm := range map[string]func(*rig.Bucket) feed.Message{
		"is missing":    func(b *rig.Bucket) feed.Message { return b.Remove(rig.StateObject) },
		"is unreadable": func(b *rig.Bucket) feed.Message { return b.Write(rig.StateObject, `{"version": 4, "resources": [`) },
	} {
		t.Run(name, func(t *testing.T) {
			r, b := rig.WithBucket(t)
			harmed := harm(b)
			r.Must(errors.Join(r.Ingest.Process(t.Context(), harmed), r.Ingest.Process(t.Context(), harmed)))
			r.Edit("b0", "team", "data")
			r.Wait(10*time.Minute, time.Minute)
			r.Must(r.Ingest.Process(t.Context(), b.Write(rig.StateObject, r.State(rig.Declared(), "b0"))))
			r.Expect("0s #drift: "+name, "6m0s #drift: Drift", "10m0s #drift: can be read again")
			r.Topic.Want(engine.Health, engine.Opened, engine.Health)
		})
	}
}

func TestARefusingBucketIsAskedAgain(t *testing.T) {
	r, b := rig.WithBucket(t)
	b.Failure = statefile.ErrRefused
	r.Must(r.Ingest.Process(t.Context(), b.Write(rig.StateObject, r.State(rig.Declared(), "b0", "b1"))))
	r.Wait(9*time.Minute, time.Minute)
	b.Failure = nil
	r.Wait(9*time.Minute, time.Minute)
	r.Expect("0s #drift: is unreadable", "11m0s #drift: can be read again")
}

func TestAChatHearsOnceThatItsFixIsInDoubt(t *testing.T) {
	r, bucket := rig.WithBucket(t)
	r.Pass(time.Hour)
	r.Edit("b0", "team", "data")
	r.Expect("1h0m0s #drift: --update-labels=team=billing")
	for range 2 {
		r.Pass(time.Hour)
		r.Must(r.Ingest.Process(t.Context(), bucket.Write(rig.StateObject, r.State(r.Cloud["b0"], "b0"))))
	}
	r.Wait(time.Hour, time.Minute)
	if posts := r.Expect("2h0m0s #drift: may have adopted"); strings.Contains(posts[0].All, "gcloud storage") {
		t.Errorf("it still offers the fix: %s", posts[0].All)
	}
	r.Topic.Want(engine.Opened)
}
