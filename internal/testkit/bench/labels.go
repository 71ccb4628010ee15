package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/census"
)

// labelCensus measures "labels" on an export, and on a store that has the same buckets and their state.
func labelCensus(ctx context.Context, l *lab, r *report) error {
	export, exportErr := l.file("serials.jsonl", writeWithSerials)
	state, stateErr := l.state(large)
	if err := errors.Join(exportErr, stateErr); err != nil {
		return err
	}
	inventory, err := startInventory(0, nil)
	if err != nil {
		return err
	}
	defer inventory.Close()
	for i := range large {
		b := synthetic.Listed(i)
		labels := b.Labels()
		labels["serial"] = serial(i)
		inventory.Put(gcptest.Asset{Name: b.AssetName(), Type: synthetic.AssetType, Ancestors: b.Ancestors(), Time: b.Updated, Labels: labels})
	}
	env := []string{
		"HOME=" + l.dir, "TMPDIR=" + l.dir, "DRIFT_STORE=sqlite:" + l.path("serials.db"), "DRIFT_GRACE=0s",
		app.AssetEndpoint + "=" + inventory.Addr, app.ResourceManagerEndpoint + "=" + inventory.Addr,
	}
	for _, args := range [][]string{{"sync", state}, {"scan", "--scope", synthetic.Scope}} {
		cmd := exec.Command(l.path("drift-sentinel"), args...)
		cmd.Env = env
		if _, _, err := l.measure(ctx, cmd, 0); err != nil {
			return err
		}
	}
	for _, source := range []struct {
		name string
		args []string
	}{{"an export", []string{"labels", "--assets", export}}, {"a store", []string{"labels"}}} {
		var result census.Census
		u, err := l.cli(ctx, invocation{args: source.args, env: env}, &result)
		if err != nil {
			return err
		}
		serials := 0
		for _, k := range result.Keys {
			if k.Key == "serial" {
				serials = k.DistinctValues
			}
		}
		if err := errors.Join(expect("resources counted", result.Resources, large), expect("serials counted", serials, large)); err != nil {
			return err
		}
		r.limit("`labels` of 100,000 in "+source.name+", peak memory", u.peakMiB, mebibytes, underMiB(150))
	}
	return nil
}

// serial returns a value that no other bucket has, as long as Google allows.
func serial(index int) string { return fmt.Sprintf("%063d", index) }

// writeWithSerials writes an export in which each bucket also has its serial.
func writeWithSerials(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i := range large {
		fmt.Fprintln(out, strings.Replace(synthetic.Listed(i).Asset(), `"labels":{`, `"labels":{"serial":"`+serial(i)+`",`, 1))
	}
	return out.Flush()
}
