package jobs_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/service/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

type progress struct {
	Steps int `json:"steps"`
}

// fixture is one job of three steps, each of which takes a second.
type fixture struct {
	t      *testing.T
	db     *memory.Store
	runner *jobs.Runner
	job    jobs.Job
	ran    []int
}

func withJob(t *testing.T, test func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		db := &memory.Store{}
		f := &fixture{t: t, db: db, runner: jobs.New(&docs.DB{Store: db}, clock.Wall{}), job: jobs.Named(jobs.Scan, "projects/1")}
		f.start()
		test(f)
	})
}

func (f *fixture) start() {
	f.want(f.db.Commit(f.t.Context(), f.job.Start(progress{}, time.Now())), nil)
}

// run works on the job, and calls during in its second step.
func (f *fixture) run(deadline time.Time, during func() error) error {
	var p progress
	return f.runner.Run(f.t.Context(), f.job, deadline, &p, func(func() error) (bool, error) {
		time.Sleep(time.Second)
		p.Steps++
		f.ran = append(f.ran, p.Steps)
		if p.Steps == 2 && during != nil {
			return false, during()
		}
		return p.Steps == 3, nil
	})
}

func (f *fixture) want(got, want error) {
	f.t.Helper()
	if !errors.Is(got, want) {
		f.t.Fatalf("got the error %v, want %v", got, want)
	}
}

func (f *fixture) wantSteps(want ...int) {
	f.t.Helper()
	if !slices.Equal(f.ran, want) {
		f.t.Fatalf("ran the steps %v, want %v", f.ran, want)
	}
}

func (f *fixture) wantDue(want ...jobs.Job) {
	f.t.Helper()
	var due []jobs.Job
	f.want(f.runner.EachDue(f.t.Context(), func(j jobs.Job) error {
		due = append(due, j)
		return nil
	}), nil)
	if !slices.Equal(due, want) {
		f.t.Fatalf("%v is due, want %v", due, want)
	}
}

func inAnHour() time.Time { return time.Now().Add(time.Hour) }

func TestAJobStopsAtItsDeadlineAndTheNextTickFinishesIt(t *testing.T) {
	withJob(t, func(f *fixture) {
		f.want(f.run(time.Now().Add(2*time.Second), nil), nil)
		f.wantSteps(1, 2)
		f.wantDue(f.job)

		f.want(f.run(inAnHour(), nil), nil)
		f.wantSteps(1, 2, 3)
		time.Sleep(jobs.Lease)
		f.wantDue()
		f.want(f.run(inAnHour(), nil), jobs.ErrTaken)
	})
}

func TestAFailedStepIsRepeatedOnceItsLeaseEnds(t *testing.T) {
	withJob(t, func(f *fixture) {
		outage := errors.New("outage")
		f.want(jobs.IgnoreTaken(f.run(inAnHour(), func() error { return outage })), outage)
		f.wantDue()
		f.want(f.run(inAnHour(), nil), jobs.ErrTaken)

		time.Sleep(jobs.Lease)
		f.wantDue(f.job)
		f.want(f.run(inAnHour(), nil), nil)
		f.wantSteps(1, 2, 2, 3)
	})
}

func TestACommandTakesAJobOverFromATick(t *testing.T) {
	withJob(t, func(f *fixture) {
		err := f.run(inAnHour(), func() error {
			f.want(f.run(time.Time{}, nil), nil)
			return nil
		})
		f.want(err, jobs.ErrTaken)
		f.want(jobs.IgnoreTaken(err), nil)
		f.wantSteps(1, 2, 2, 3)
	})
}

func TestARestartIsNotOverwrittenByTheOldWorker(t *testing.T) {
	withJob(t, func(f *fixture) {
		f.want(f.run(inAnHour(), func() error {
			f.start()
			return nil
		}), jobs.ErrTaken)
		f.want(f.run(inAnHour(), nil), nil)
		f.wantSteps(1, 2, 1, 2, 3)
	})
}

func TestProgressIsStoredUnderTheJobsKind(t *testing.T) {
	w := jobs.Named(jobs.Rejudge, "open").Start(progress{Steps: 2}, time.Time{})
	if got, want := string(w.Body), `{"rejudge":{"steps":2}}`; got != want {
		t.Errorf("stored %s, want the released form %s", got, want)
	}
}

func TestAStepLongerThanTheLeaseKeepsItsJob(t *testing.T) {
	withJob(t, func(f *fixture) {
		f.want(f.runner.Run(t.Context(), f.job, inAnHour(), &progress{}, func(renew func() error) (bool, error) {
			for range 10 {
				time.Sleep(jobs.Lease / 2)
				f.want(renew(), nil)
				f.want(f.run(inAnHour(), nil), jobs.ErrTaken)
			}
			return true, nil
		}), nil)
		f.wantSteps()
	})
}
