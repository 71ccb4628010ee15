package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

// manyFindings measures the commands that list every finding, on a store in which every bucket has drifted.
func manyFindings(ctx context.Context, l *lab, r *report) error {
	const n = 50_000
	state, err := l.state(n)
	if err != nil {
		return err
	}
	inventory, err := startInventory(n, func(i int) synthetic.Bucket { return synthetic.Applied(i).Relabelled() })
	if err != nil {
		return err
	}
	defer inventory.Close()
	run := func(status int, args ...string) (usage, []byte, error) {
		cmd := exec.Command(l.path("drift-sentinel"), args...)
		cmd.Env = []string{
			"HOME=" + l.dir, "TMPDIR=" + l.dir, "DRIFT_STORE=sqlite:" + l.path("all-drifted.db"), "DRIFT_GRACE=0s",
			app.AssetEndpoint + "=" + inventory.Addr, app.ResourceManagerEndpoint + "=" + inventory.Addr,
		}
		return l.measure(ctx, cmd, status)
	}
	if _, _, err := run(0, "sync", state); err != nil {
		return err
	}
	if _, _, err := run(0, "scan", "--scope", synthetic.Scope); err != nil {
		return err
	}

	for _, command := range []struct {
		name   string
		args   []string
		status int
		// The output has this text so many times if it covers every finding.
		text  string
		times int
	}{
		{"`status`", []string{"status"}, driftFound, " changed ", n},
		{"`status` as JSON", []string{"status", "--format", "json"}, driftFound, `"kind": "changed"`, n},
		{"`status` as CSV", []string{"status", "--format", "csv"}, driftFound, ",changed,", n},
		{"`status` as Markdown", []string{"status", "--format", "markdown"}, driftFound, fmt.Sprint(n, " findings of drift"), 1},
		{"`fix`", []string{"fix"}, 0, "\ngcloud ", n},
	} {
		u, output, err := run(command.status, command.args...)
		if err != nil {
			return err
		}
		if err := expect("findings of "+command.name, bytes.Count(output, []byte(command.text)), command.times); err != nil {
			return err
		}
		r.limit(command.name+" of 50,000 findings, peak memory", u.peakMiB, mebibytes, underMiB(100))
	}
	return nil
}
