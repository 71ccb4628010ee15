package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
)

// Both say that each resource needs a team, and an env of prod or test.
const (
	planPolicy = "require: [{labels: {team: {}, env: {values: [prod, test]}}}]\n"
	planRego   = `package main

left contains change if {
	some change in input.resource_changes
	change.mode == "managed"
	change.change.after != null
}

deny contains message if {
	some change in left
	not change.change.after.effective_labels.team
	message := sprintf("%s lacks team", [change.address])
}

deny contains message if {
	some change in left
	not object.get(change.change.after.effective_labels, "env", "") in {"prod", "test"}
	message := sprintf("%s has a wrong env", [change.address])
}
`
)

// plannedBuckets takes the number of buckets. One in a hundred has a wrong env.
const plannedBuckets = `resource "google_storage_bucket" "all" {
  count    = %d
  name     = "bucket-${count.index}"
  location = "US"
  labels   = { team = "team-${count.index %% 50}", cost-center = "cc-${count.index %% 500}", env = count.index %% 100 == 0 ? "dev" : "prod" }
}
`

// againstConftest has both sides find the same breaches, in a plan that Terraform itself made.
func againstConftest(ctx context.Context, l *lab, r *report) error {
	const buckets, breaches = 5000, 50
	plan, planErr := l.file("plan.json", func(out io.Writer) error { return l.planBuckets(ctx, out, buckets) })
	policy, policyErr := l.file("plan-policy.yaml", writing(planPolicy))
	rego, regoErr := l.file("plan-policy.rego", writing(planRego))
	conftest, err := l.tool("conftest")
	if err := errors.Join(planErr, policyErr, regoErr, err); err != nil {
		return err
	}
	check := func(int) (usage, error) {
		var result struct{ Findings []struct{} }
		u, err := l.cli(ctx, invocation{args: []string{"check", "--from", plan, "--config", policy}, status: driftFound}, &result)
		return u, errors.Join(err, expect("violations", len(result.Findings), breaches))
	}
	test := func(int) (usage, error) {
		cmd := exec.Command(conftest, "test", "--policy", rego, "--output", "json", plan)
		cmd.Env = []string{"HOME=" + l.dir}
		u, out, err := l.measure(ctx, cmd, 1)
		var results [1]struct{ Failures []struct{} }
		err = errors.Join(err, json.Unmarshal(out, &results))
		return u, errors.Join(err, expect("conftest's failures", len(results[0].Failures), breaches))
	}
	p, err := alternate(9, check, test)
	if err != nil {
		return err
	}
	c := p.by(wallTime)
	r.compare("`check` of a plan of 5,000 buckets, times faster", "`conftest`", comparison{c.product, c.baseline, 1 / c.ratio}, seconds, atLeast(10))
	return nil
}

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func (l *lab) planBuckets(ctx context.Context, out io.Writer, buckets int) error {
	api := terraformtest.NewCloud()
	defer api.Close()
	w, err := l.workdir(l.path("planned"), api)
	if err != nil {
		return err
	}
	if err := errors.Join(w.Write("main.tf", fmt.Sprintf(plannedBuckets, buckets)), w.Init(ctx)); err != nil {
		return err
	}
	if _, err := w.Run(ctx, "plan", "-out=plan"); err != nil {
		return err
	}
	show := w.Command(ctx, "show", "-json", "plan")
	show.Stdout = out
	return show.Run()
}
