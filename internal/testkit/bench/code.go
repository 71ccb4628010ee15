package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

const monorepoRoots = 40

// readings are the first "sync --repo" of a store that has the states, and the one after the next merge.
type readings struct{ first, later usage }

func firstReading(r readings) float64 { return r.first.seconds }
func laterReading(r readings) float64 { return r.later.seconds }

// repoAgainstPlans has Terraform plan each root once, a share of them in each round.
func repoAgainstPlans(ctx context.Context, l *lab, r *report) error {
	const rounds, share = 5, monorepoRoots / 5
	api := terraformtest.NewCloud()
	defer api.Close()
	m, err := l.newMonorepo(ctx, api, monorepoRoots)
	if err != nil {
		return err
	}
	read, err := l.readingsOf(ctx, m)
	if err := errors.Join(err, m.copyBuckets(ctx, api)); err != nil {
		return err
	}
	var planning float64
	plan := func(round int) (readings, error) {
		took, err := l.planUnchanged(ctx, m.roots[round*share:(round+1)*share])
		planning += took
		return readings{}, err
	}
	p, err := alternate(rounds, read, plan)
	if err != nil {
		return err
	}
	timesFaster := func(figure func(readings) float64) comparison {
		product := p.by(figure).product
		return comparison{product, planning, planning / product}
	}
	const baseline = "`terraform plan` of each"
	r.compare("First `sync --repo` of 40 roots and 10,000 buckets, times faster", baseline, timesFaster(firstReading), seconds, atLeast(50))
	r.compare("`sync --repo` of those after a merge, times faster", baseline, timesFaster(laterReading), seconds, atLeast(50))
	return nil
}

// planUnchanged returns the seconds that the plans took, without their inits. It fails unless each plan is empty.
func (l *lab) planUnchanged(ctx context.Context, roots []*terraformtest.Workdir) (total float64, _ error) {
	for _, w := range roots {
		if err := w.Init(ctx); err != nil {
			return 0, err
		}
		u, _, err := l.measure(ctx, w.Command(ctx, "plan", "-detailed-exitcode"), 0)
		if err != nil {
			return 0, err
		}
		total += u.seconds
	}
	return total, nil
}

func scaleRepo(ctx context.Context, l *lab, r *report) error {
	var sides []side[readings]
	for _, roots := range []int{10 * monorepoRoots, monorepoRoots} {
		api := terraformtest.NewCloud()
		m, err := l.newMonorepo(ctx, api, roots)
		api.Close()
		if err != nil {
			return err
		}
		read, err := l.readingsOf(ctx, m)
		if err != nil {
			return err
		}
		sides = append(sides, read)
	}
	p, err := alternate(3, sides[0], sides[1])
	if err != nil {
		return err
	}
	r.compare("First `sync --repo` of 400 roots and 100,000 buckets, time", "40 roots", p.by(firstReading), seconds, atMost(11))
	r.compare("`sync --repo` of those after a merge, time", "40 roots", p.by(laterReading), seconds, atMost(11))
	return nil
}

// readingsOf syncs a repository's states. Each round starts from a copy of that store, and leaves the repository as it was.
func (l *lab) readingsOf(ctx context.Context, m *monorepo) (side[readings], error) {
	withStates, store := m.dir+"-states", m.dir+"-store"
	if err := os.Mkdir(withStates, 0o700); err != nil {
		return nil, err
	}
	var states struct{ Synced []stacksync.Report }
	_, err := l.cli(ctx, invocation{args: []string{"sync", m.dir}, env: storeIn(withStates)}, &states)
	return func(int) (r readings, err error) {
		if err := errors.Join(os.RemoveAll(store), os.CopyFS(store, os.DirFS(withStates))); err != nil {
			return r, err
		}
		r.first, err = l.syncRepo(ctx, m, store)
		if err := errors.Join(err, m.writeRoot(0, "cc-2077"), m.git(ctx, "commit", "-am", "Change a cost centre")); err != nil {
			return r, err
		}
		r.later, err = l.syncRepo(ctx, m, store)
		return r, errors.Join(err, m.git(ctx, "reset", "--hard", "HEAD~"))
	}, errors.Join(err, expect("states synced", len(states.Synced), len(m.roots)))
}

func storeIn(dir string) []string {
	return []string{"DRIFT_STORE=sqlite:" + filepath.Join(dir, "drift.db")}
}

// syncRepo fails unless every root was matched to its state, and every key of its code evaluated.
func (l *lab) syncRepo(ctx context.Context, m *monorepo, store string) (usage, error) {
	var result struct{ Synced []stacksync.Report }
	env := append(storeIn(store), "PATH="+os.Getenv("PATH")) // for git
	u, err := l.cli(ctx, invocation{args: []string{"sync", "--repo", m.dir}, env: env}, &result)
	if err != nil {
		return u, err
	}
	evaluated := 0
	for _, stack := range result.Synced {
		if stack.Code != nil && !stack.Stateless {
			evaluated += stack.Code.Evaluated
		}
	}
	return u, expect("keys evaluated", evaluated, len(m.roots)*bucketsPerRoot*keysPerBucket)
}
