package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/scan"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

const small, large = 10_000, 100_000

// driftFound is the exit status of check, and of a detailed plan, that has found a difference.
const driftFound = 2

// check measures the check of n buckets, of which some have drifted.
func (l *lab) check(ctx context.Context, state, export string, n, drifted int, flags ...string) (usage, error) {
	var result struct {
		Findings []struct{}
		Checked  int
	}
	u, err := l.cli(ctx, invocation{args: append([]string{"check", "--from", state, "--assets", export}, flags...), status: driftFound}, &result)
	if err != nil {
		return u, err
	}
	return u, errors.Join(expect("resources checked", result.Checked, n), expect("findings", len(result.Findings), drifted))
}

// checkOf is the check of n synthetic buckets.
func (l *lab) checkOf(ctx context.Context, n int, flags ...string) side[usage] {
	return func(int) (usage, error) {
		state, stateErr := l.state(n)
		export, exportErr := l.export(n)
		if err := errors.Join(stateErr, exportErr); err != nil {
			return usage{}, err
		}
		return l.check(ctx, state, export, n, synthetic.Drifted(n), flags...)
	}
}

func scaleCheck(ctx context.Context, l *lab, r *report) error {
	p, err := alternate(9, l.checkOf(ctx, large), l.checkOf(ctx, small))
	if err != nil {
		return err
	}
	r.compare("`check` of 100,000, time", "10,000", p.by(wallTime), seconds, atMost(11))
	r.limit("`check` of 100,000, peak memory", p.by(peakMemory).product, mebibytes, underMiB(400))
	return nil
}

// requiredLabels has 20 requirements that each match every bucket, and that every bucket meets.
func requiredLabels(ctx context.Context, l *lab, r *report) error {
	const five = `
  - {labels: {env: {values: [prod, dev, test]}}}
  - {match: {project: "de*"}, labels: {cost-center: {pattern: "cc-[0-9]+"}}}
  - {match: {asset_type: storage.googleapis.com/Bucket}, labels: {team: {}}}
  - {match: {resource: "*/bucket-*"}, labels: {team: {pattern: "team-[0-9]+"}}}
  - {match: {stack: "*"}, labels: {env: {}}}`
	file, err := l.file("require.yaml", func(w io.Writer) error {
		_, err := io.WriteString(w, "require:"+strings.Repeat(five, 4))
		return err
	})
	if err != nil {
		return err
	}
	p, err := alternate(5, l.checkOf(ctx, large, "--config", file), l.checkOf(ctx, large))
	if err != nil {
		return err
	}
	r.compare("`check` of 100,000 with 20 requirements, time", "none", p.by(wallTime), seconds, atMost(1.25))
	return nil
}

// onboarding is a first sync into an empty store, and the first scan after it.
type onboarding struct{ sync, scan usage }

func scaleSyncAndScan(ctx context.Context, l *lab, r *report) error {
	of := func(n int) side[onboarding] {
		return func(int) (onboarding, error) { return l.onboard(ctx, n) }
	}
	p, err := alternate(5, of(large), of(small))
	if err != nil {
		return err
	}
	r.compare("`sync` of 100,000, time", "10,000", p.by(func(o onboarding) float64 { return o.sync.seconds }), seconds, atMost(11))
	r.compare("`scan` of 100,000, time", "10,000", p.by(func(o onboarding) float64 { return o.scan.seconds }), seconds, atMost(11))
	return nil
}

func (l *lab) onboard(ctx context.Context, n int) (o onboarding, err error) {
	state, err := l.state(n)
	if err != nil {
		return o, err
	}
	inventory, err := startInventory(n, synthetic.Listed)
	if err != nil {
		return o, err
	}
	defer inventory.Close()
	dir, err := os.MkdirTemp(l.dir, "store-")
	if err != nil {
		return o, err
	}
	defer os.RemoveAll(dir)
	env := []string{
		"DRIFT_STORE=sqlite:" + filepath.Join(dir, "drift.db"), "DRIFT_GRACE=0s",
		app.AssetEndpoint + "=" + inventory.Addr, app.ResourceManagerEndpoint + "=" + inventory.Addr,
	}
	var synced struct{ Synced []stacksync.Report }
	o.sync, err = l.cli(ctx, invocation{args: []string{"sync", state}, env: env}, &synced)
	if err != nil {
		return o, err
	}
	var scanned struct{ Scans []scan.Report }
	o.scan, err = l.cli(ctx, invocation{args: []string{"scan", "--scope", synthetic.Scope}, env: env}, &scanned)
	if err != nil {
		return o, err
	}
	if len(synced.Synced) != 1 || len(scanned.Scans) != 1 {
		return o, errors.New("sync and scan should each print one report")
	}
	return o, errors.Join(
		expect("records that sync wrote", synced.Synced[0].Written, n),
		expect("records that scan wrote", scanned.Scans[0].Written, n),
		expect("notices of scan", scanned.Scans[0].Notices, synthetic.Drifted(n)),
	)
}

// startInventory serves the first n buckets as Cloud Asset would.
func startInventory(n int, bucket func(index int) synthetic.Bucket) (*gcptest.Server, error) {
	server, err := gcptest.Start()
	if err != nil {
		return nil, err
	}
	server.AddProject(synthetic.Project, synthetic.ProjectNumber)
	for i := range n {
		b := bucket(i)
		server.Put(gcptest.Asset{Name: b.AssetName(), Type: synthetic.AssetType, Ancestors: b.Ancestors(), Time: b.Updated, Labels: b.Labels()})
	}
	return server, nil
}
