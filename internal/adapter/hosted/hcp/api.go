package hcp

import (
	"cmp"
	"hash/fnv"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// document is the envelope of JSON:API. Only runs are ever asked to be included.
type document[T any] struct {
	Data     T     `json:"data"`
	Included []run `json:"included"`
	Meta     struct {
		Pagination struct {
			NextPage int `json:"next-page"`
		} `json:"pagination"`
	} `json:"meta"`
}

func (d *document[T]) includedRun(id string) *run {
	if i := slices.IndexFunc(d.Included, func(r run) bool { return r.ID == id }); i >= 0 {
		return &d.Included[i]
	}
	return nil
}

// relation has an empty ID when there is no related object.
type relation struct {
	Data struct {
		ID   string `json:"id"`
		Type string `json:"type"`
	} `json:"data"`
}

type workspace struct {
	ID         string `json:"id"`
	Attributes struct {
		Name           string    `json:"name"`
		Locked         bool      `json:"locked"`
		ExecutionMode  string    `json:"execution-mode"`
		LatestChangeAt time.Time `json:"latest-change-at"`
	} `json:"attributes"`
	Relationships struct {
		Organization relation `json:"organization"`
		CurrentRun   relation `json:"current-run"`
		CurrentState relation `json:"current-state-version"`
		LockedBy     relation `json:"locked-by"`
	} `json:"relationships"`
}

// activeRunID is that of the run that holds the lock, or else of the latest.
func (w workspace) activeRunID() string {
	if holder := w.Relationships.LockedBy.Data; holder.Type == "runs" {
		return holder.ID
	}
	return w.Relationships.CurrentRun.Data.ID
}

type stateVersion struct {
	ID         string `json:"id"`
	Attributes struct {
		CreatedAt   time.Time `json:"created-at"`
		Status      string    `json:"status"`
		DownloadURL string    `json:"hosted-state-download-url"`
	} `json:"attributes"`
	Relationships struct {
		Run relation `json:"run"`
	} `json:"relationships"`
}

// object names a state version, a plan or a lock. They have no generations, so a hash of the ID serves as one.
func object(id string, created time.Time) statefile.Object {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return statefile.Object{Name: id, Generation: int64(hash.Sum64()>>1) | 1, Created: created.UTC()}
}

type run struct {
	ID         string `json:"id"`
	Attributes struct {
		Status      string               `json:"status"`
		CreatedAt   time.Time            `json:"created-at"`
		Timestamps  map[string]time.Time `json:"status-timestamps"`
		RefreshOnly bool                 `json:"refresh-only"`
		PlanOnly    bool                 `json:"plan-only"`
		Targets     []string             `json:"target-addrs"`
		Invokes     []string             `json:"invoke-action-addrs"`
	} `json:"attributes"`
	Relationships struct {
		Plan relation `json:"plan"`
	} `json:"relationships"`
}

const (
	applied   = "applied"
	noChanges = "planned_and_finished"
)

var (
	finalStatuses = []string{applied, noChanges, "errored", "canceled", "force_canceled", "discarded", "policy_soft_failed"}
	// applyingStatuses last from a run's first change to its end. In any other it changes nothing, and may wait for days.
	applyingStatuses = []string{"applying", "post_apply_running", "post_apply_completed"}
)

func (r *run) isFinished() bool { return slices.Contains(finalStatuses, r.Attributes.Status) }

func (r *run) isApplying() bool { return slices.Contains(applyingStatuses, r.Attributes.Status) }

// isTargeted reports whether the run leaves resources out, as one that invokes actions does.
func (r *run) isTargeted() bool { return len(r.Attributes.Targets)+len(r.Attributes.Invokes) > 0 }

func (r *run) failedWhileApplying() bool {
	return r.isFinished() && r.Attributes.Status != applied && !r.Attributes.Timestamps["applying-at"].IsZero()
}

func (r *run) foundNoChangesSince(t time.Time) bool {
	isOfAppliedCode := !r.Attributes.PlanOnly && !r.Attributes.RefreshOnly
	return r.Attributes.Status == noChanges && isOfAppliedCode && !r.end().Before(t.Truncate(time.Second))
}

// start is when the run began to apply.
func (r *run) start() time.Time {
	at := r.Attributes.Timestamps
	return cmp.Or(at["applying-at"], at["confirmed-at"], r.Attributes.CreatedAt).UTC()
}

// end is when it reached its present status.
func (r *run) end() time.Time {
	last := r.Attributes.CreatedAt
	for _, at := range r.Attributes.Timestamps {
		if at.After(last) {
			last = at
		}
	}
	return last.UTC()
}

// plan is dated by when it began to read the cloud.
func (r *run) plan() statefile.Object {
	if id := r.Relationships.Plan.Data.ID; id != "" {
		return object(id, cmp.Or(r.Attributes.Timestamps["planning-at"], r.Attributes.CreatedAt))
	}
	return statefile.Object{}
}

// asEnded describes a finished run, whose last state was written at a time.
func (r *run) asEnded(written time.Time) *statefile.FinishedRun {
	ended := &statefile.FinishedRun{Run: ownership.Run{ID: r.ID, Start: r.start(), End: r.end()}, Failed: r.Attributes.Status != applied}
	if written.After(ended.End) { // a run's times are whole seconds
		ended.End = written
	}
	if r.Attributes.RefreshOnly {
		ended.Kind = ownership.RefreshRun
	} else if !ended.Failed && !r.isTargeted() {
		ended.FullApply, ended.Plan = true, r.plan()
	}
	return ended
}
