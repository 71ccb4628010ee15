package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
)

// Each root calls the shared module for each of its services, and the module makes a bucket for each purpose.
const (
	servicesPerRoot = 50
	bucketsPerRoot  = servicesPerRoot * 5
	keysPerBucket   = 7
)

const serviceModule = `variable "name" { type = string }
variable "tier" { type = string }
variable "labels" { type = map(string) }

locals {
  classes = { raw = "restricted", clean = "internal", exports = "public", logs = "internal", backups = "restricted" }
  labels  = merge(var.labels, { service = lower(var.name), tier = var.tier })
}

resource "google_storage_bucket" "this" {
  for_each = local.classes
  name     = "${var.labels.team}-${var.name}-${each.key}"
  location = "US"
  labels   = merge(local.labels, { data-class = each.value })
}
`

// rootCode takes the team, its cost centre and the lines of its services.
const rootCode = `variable "env" {
  type    = string
  default = "prod"
}

locals {
  labels = {
    team        = %q
    cost-center = %q
  }
  services = {
%s  }
}

module "service" {
  source   = "../../modules/service"
  for_each = local.services
  name     = each.key
  tier     = each.value.tier
  labels   = local.labels
}
`

const providerDefaults = `provider "google" {
  default_labels = { org = "acme", env = var.env }
}
`

// monorepo is a git repository with a root for each team. The states lie in the roots, and are not committed.
type monorepo struct {
	dir   string
	roots []*terraformtest.Workdir
}

func teamName(root int) string { return fmt.Sprintf("team-%03d", root) }

func bucketNames(state []byte) (names []string, _ error) {
	var parsed struct {
		Resources []struct {
			Instances []struct{ Attributes struct{ Name string } }
		}
	}
	err := json.Unmarshal(state, &parsed)
	for _, resource := range parsed.Resources {
		for _, instance := range resource.Instances {
			names = append(names, instance.Attributes.Name)
		}
	}
	return names, errors.Join(err, expect("buckets that Terraform applied", len(names), bucketsPerRoot))
}

// newMonorepo writes and commits the code of some roots, and has Terraform apply the first. The others get its state
// under their own names.
func (l *lab) newMonorepo(ctx context.Context, api *terraformtest.Cloud, roots int) (*monorepo, error) {
	dir, err := os.MkdirTemp(l.dir, "monorepo-")
	if err != nil {
		return nil, err
	}
	m := &monorepo{dir: dir}
	for i := range roots {
		w, err := l.workdir(filepath.Join(dir, "teams", teamName(i)), api)
		if err != nil {
			return nil, err
		}
		m.roots = append(m.roots, w)
		if err := errors.Join(w.Write("provider_override.tf", providerDefaults), m.writeRoot(i, "cc-1042")); err != nil {
			return nil, err
		}
	}
	module := filepath.Join(dir, "modules", "service")
	err = errors.Join(
		os.MkdirAll(module, 0o700),
		os.WriteFile(filepath.Join(module, "main.tf"), []byte(serviceModule), 0o600),
		os.WriteFile(filepath.Join(dir, ".gitignore"), []byte(".terraform*\nterraform.tfstate*\ncli.tfrc\n"), 0o600),
		m.git(ctx, "init"), m.git(ctx, "add", "."), m.git(ctx, "commit", "-m", "Add the teams"), m.roots[0].Init(ctx),
	)
	if err != nil {
		return nil, err
	}
	if _, err := m.roots[0].Run(ctx, "apply", "-auto-approve"); err != nil {
		return nil, err
	}
	return m, m.copyState()
}

func (m *monorepo) writeRoot(root int, costCentre string) error {
	var services strings.Builder
	for i := range servicesPerRoot {
		fmt.Fprintf(&services, "    service-%02d = { tier = %q }\n", i, []string{"gold", "silver", "bronze"}[i%3])
	}
	return m.roots[root].Write("main.tf", fmt.Sprintf(rootCode, teamName(root), costCentre, &services))
}

func (m *monorepo) git(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=bench", "-c", "user.email=bench@example.com"}, args...)...)
	cmd.Dir, cmd.Env = m.dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w\n%s", args[0], err, out)
	}
	return nil
}

func (m *monorepo) firstState() ([]byte, error) {
	return os.ReadFile(filepath.Join(m.roots[0].Dir, "terraform.tfstate"))
}

func (m *monorepo) copyState() error {
	state, err := m.firstState()
	if err != nil {
		return err
	}
	var first struct{ Lineage string }
	err = json.Unmarshal(state, &first)
	for i := 1; i < len(m.roots) && err == nil; i++ {
		rename := strings.NewReplacer(teamName(0), teamName(i), first.Lineage, fmt.Sprintf("%s-%d", first.Lineage, i))
		err = m.roots[i].Write("terraform.tfstate", rename.Replace(string(state)))
	}
	return err
}

// copyBuckets gives the cloud the buckets of the roots that Terraform did not apply.
func (m *monorepo) copyBuckets(ctx context.Context, api *terraformtest.Cloud) error {
	state, err := m.firstState()
	if err != nil {
		return err
	}
	names, err := bucketNames(state)
	if err != nil {
		return err
	}
	for _, name := range names {
		bucket, err := callAPI(ctx, http.MethodGet, api.URL+"/storage/v1/b/"+name, nil)
		for i := 1; i < len(m.roots) && err == nil; i++ {
			_, err = callAPI(ctx, http.MethodPost, api.URL+"/storage/v1/b", bytes.ReplaceAll(bucket, []byte(teamName(0)), []byte(teamName(i))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func callAPI(ctx context.Context, method, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return answer, errors.Join(err, expect("the status of "+method+" "+url, response.StatusCode, http.StatusOK))
}
