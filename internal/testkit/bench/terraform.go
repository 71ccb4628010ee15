package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
)

// bucketsCode takes the number of buckets. It names and labels them as package synthetic does.
const bucketsCode = `resource "google_storage_bucket" "all" {
  count    = %d
  name     = "bucket-${count.index}"
  location = "US"
  labels   = { team = "team-${count.index %% 50}", cost-center = "cc-${count.index %% 500}", env = "prod" }
}
`

// againstTerraform has both sides find the same drift, from a state that Terraform itself wrote.
func againstTerraform(ctx context.Context, l *lab, r *report) error {
	const buckets = 1000
	api := terraformtest.NewCloud()
	defer api.Close()
	w, err := l.applyBuckets(ctx, api, buckets)
	if err != nil {
		return err
	}
	export, err := l.file("terraform.jsonl", func(export io.Writer) error { return driftAndExport(api, export, buckets) })
	if err != nil {
		return err
	}
	drifted := synthetic.Drifted(buckets)
	check := func(int) (usage, error) {
		return l.check(ctx, filepath.Join(w.Dir, "terraform.tfstate"), export, buckets, drifted)
	}
	plan := func(int) (usage, error) {
		u, out, err := l.measure(ctx, w.Command(ctx, "plan", "-refresh-only", "-detailed-exitcode", "-no-color"), driftFound)
		if err != nil {
			return u, err
		}
		return u, expect("labels that Terraform saw change", bytes.Count(out, []byte(` has changed`)), drifted)
	}
	p, err := alternate(5, check, plan)
	if err != nil {
		return err
	}
	// The targets say how many times more Terraform takes.
	times := func(c comparison) comparison { return comparison{c.product, c.baseline, 1 / c.ratio} }
	const baseline = "`terraform plan -refresh-only`"
	r.compare("`check` of 1,000 buckets, times faster", baseline, times(p.by(wallTime)), seconds, atLeast(100))
	r.compare("`check` of 1,000 buckets, times less memory", baseline, times(p.by(peakMemory)), mebibytes, atLeast(8))
	return nil
}

// workdir makes a root module in a new directory.
func (l *lab) workdir(dir string, api *terraformtest.Cloud) (*terraformtest.Workdir, error) {
	terraform, err := l.tool("terraform")
	if err != nil {
		return nil, err
	}
	plugins, err := filepath.EvalSymlinks(filepath.Join(l.tools, "plugins"))
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	return terraformtest.NewWorkdir(dir, terraform, plugins, api)
}

func (l *lab) applyBuckets(ctx context.Context, api *terraformtest.Cloud, n int) (*terraformtest.Workdir, error) {
	w, err := l.workdir(l.path("buckets"), api)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(w.Write("main.tf", fmt.Sprintf(bucketsCode, n)), w.Init(ctx)); err != nil {
		return nil, err
	}
	_, err = w.Run(ctx, "apply", "-auto-approve", "-parallelism=100")
	return w, err
}

// driftAndExport changes some labels behind Terraform's back, and exports the buckets as they then are.
func driftAndExport(api *terraformtest.Cloud, export io.Writer, n int) error {
	for i := range n {
		if b := synthetic.Listed(i); b.Drifted {
			if err := api.SetLabel(b.Name(), "env", b.Labels()["env"]); err != nil {
				return err
			}
		}
	}
	return synthetic.WriteExport(export, n)
}
