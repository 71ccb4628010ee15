package stacksync_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestAnUnchangedStateWritesNoRecordAndNoDocumentGrowsWithIt(t *testing.T) {
	testenv.Slow(t)
	r := rig.New(t)
	records, largest := 0, 0
	r.BeforeCommit(func(writes []store.Write) error {
		for _, w := range writes {
			largest = max(largest, len(w.Body))
			if w.Kind == "records" {
				records++
			}
		}
		return nil
	})
	names := rig.Buckets(10_000)
	r.Manage(names...)
	if records != 10_000 || largest > 1000 {
		t.Errorf("the first sync wrote %d records, and a document of %d bytes", records, largest)
	}
	records = 0
	if report := r.Manage(names...); records != 0 || report.Watched != 10_000 {
		t.Errorf("the second wrote %d records: %+v", records, report)
	}
}

func TestAnInterruptedSyncReleasesNothingAndResumes(t *testing.T) {
	r := rig.New(t)
	r.Manage("old")
	r.Edit("old", "team", "data")
	written, broken := 0, true
	r.BeforeCommit(func(writes []store.Write) error {
		if writes[0].Kind != "records" || !broken {
			return nil
		}
		if written >= 400 {
			return errors.New("unavailable")
		}
		written += len(writes) - 1 // without the fence
		return nil
	})
	state := r.State(rig.Declared(), rig.Buckets(1000)...)
	if _, err := r.TrySync(state); err == nil {
		t.Fatal("the sync did not fail")
	}
	r.WantFindings("old team open")

	broken = false
	report, err := r.TrySync(state)
	r.Must(err)
	if report.Written != 1001-written || report.Released != 1 {
		t.Errorf("the second try: %+v, want the %d that were left and one release", report, 1000-written)
	}
	r.WantFindings("")
}

func TestAnOlderSyncCannotWriteOnceANewerOneHasBegun(t *testing.T) {
	r := rig.New(t)
	r.Manage("b0")
	older, newer := r.State(rig.Labels{"team": "older"}, "b0"), r.State(rig.Labels{"team": "newer"}, "b0")
	inner := r.Meter.Store
	r.BeforeCommit(func(writes []store.Write) (err error) {
		if writes[0].Kind == "records" {
			r.Meter.Store = inner
			_, err = r.TrySync(newer)
		}
		return err
	})
	if _, err := r.TrySync(older); err == nil || !strings.Contains(err.Error(), "taken over") {
		t.Errorf("the older sync: %v", err)
	}
	r.Edit("b0", "team", "newer")
	r.WantFindings("b0 cost-center open") // foreign by now, while team agrees
}

func TestANewerFormatIsLeftAloneAndHoldsUpNoOtherRecord(t *testing.T) {
	r := rig.New(t)
	r.Manage(rig.Buckets(3)...)
	stored, err := r.Meter.Find(t.Context(), store.Query{Kind: "records", Limit: 1})
	r.Must(err)
	stored[0].Format++
	r.Must(r.Meter.Commit(t.Context(), store.Write{Op: store.Put, Doc: stored[0]}))

	before := r.Meter.Writes.Load()
	report, err := r.TrySync(r.State(rig.Labels{"team": "data"}, rig.Buckets(3)...))
	r.Must(err)
	if len(report.Skipped) != 1 || !strings.Contains(report.Skipped[0].Cause, docs.ErrNewerFormat.Error()) {
		t.Errorf("skipped: %+v", report.Skipped)
	}
	r.ApplyPolicy("strict: true") // judging every record gets past it too
	after, err := r.Meter.Find(t.Context(), store.Query{Kind: "records", Limit: 3})
	r.Must(err)
	for i, doc := range after {
		if bytes.Contains(doc.Body, []byte(`"data"`)) != (i > 0) {
			t.Errorf("record %d, after %d writes: %s", i, r.Meter.Writes.Load()-before, doc.Body)
		}
	}
}

func TestAnIdleTickCostsTheSameHoweverManyRecords(t *testing.T) {
	r := rig.New(t)
	var reads []int64
	for _, n := range []int{10, 3000} {
		r.Manage(rig.Buckets(n)...)
		before := r.Meter.Reads.Load()
		r.Wait(time.Minute, time.Minute)
		reads = append(reads, r.Meter.Reads.Load()-before)
	}
	if reads[0] != reads[1] {
		t.Errorf("reads: %v", reads)
	}
}

func TestARestartDoesNotUndoAnOperatorsPolicy(t *testing.T) {
	r := rig.New(t)
	strict := func() bool {
		p, _, err := r.Admin.Policy(t.Context())
		r.Must(err)
		return p.Strict
	}
	r.Must(r.Admin.DeployPolicy(t.Context(), "strict: false", ""))
	r.ApplyPolicy("strict: true")
	r.Must(r.Admin.DeployPolicy(t.Context(), "strict: false", ""))
	if !strict() {
		t.Error("the same deployed policy replaced the operator's")
	}
	r.Must(r.Admin.DeployPolicy(t.Context(), "strict: false # again", ""))
	if strict() {
		t.Error("a newly deployed policy did not become active")
	}
}

func TestAnOldRevisionCannotPutItsPolicyBack(t *testing.T) {
	r := rig.New(t)
	for _, step := range []struct {
		revision, text string
		wantStrict     bool
	}{
		{"rev-1", "strict: false", false},
		{"rev-2", "strict: true", true},
		{"rev-1", "strict: false", true}, // an instance that starts late
		{"rev-3", "strict: false", false},
	} {
		r.Must(r.Admin.DeployPolicy(t.Context(), step.text, step.revision))
		p, _, err := r.Admin.Policy(t.Context())
		r.Must(err)
		if p.Strict != step.wantStrict {
			t.Fatalf("after %s, strict is %v", step.revision, p.Strict)
		}
	}
}
