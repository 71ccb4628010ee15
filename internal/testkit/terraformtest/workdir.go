package terraformtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// provider keeps the provider on loopback. In any universe but Google's, it does not ask who its user is.
const provider = `terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google" }
  }
}

provider "google" {
  project                 = %q
  access_token            = "dummy"
  universe_domain         = "example.invalid"
  storage_custom_endpoint = "%[2]s/storage/v1/"
  compute_custom_endpoint = "%[2]s/compute/v1/"
}
`

const gcsBackend = `terraform {
  backend "gcs" {
    bucket                  = %q
    prefix                  = %q
    access_token            = "dummy"
    storage_custom_endpoint = "%s/storage/v1/"
  }
}
`

// Workdir is a root module whose Google provider talks to a Cloud.
type Workdir struct {
	// Dir is the module's directory, and Program the path of terraform or tofu.
	Dir, Program string
	// Env is the whole environment of its commands. It has nothing of the caller's.
	Env []string

	plugins string
}

// NewWorkdir configures the provider in dir, which must exist. plugins is a directory that holds the
// provider, as "init -plugin-dir" wants it. Write the resources and any backend, then call Init.
func NewWorkdir(dir, program, plugins string, cloud *Cloud) (*Workdir, error) {
	w := &Workdir{Dir: dir, Program: program, plugins: plugins, Env: []string{
		"PATH=/usr/bin:/bin", "HOME=" + dir, "TF_CLI_CONFIG_FILE=" + filepath.Join(dir, "cli.tfrc"),
		"CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color",
		"HTTP_PROXY=" + cloud.URL, "HTTPS_PROXY=" + cloud.URL,
	}}
	return w, errors.Join(
		w.Write("cli.tfrc", "disable_checkpoint = true\n"),
		w.Write("provider.tf", fmt.Sprintf(provider, ProjectID, cloud.URL)),
	)
}

// Write adds or replaces a file of the module.
func (w *Workdir) Write(name, text string) error {
	return os.WriteFile(filepath.Join(w.Dir, name), []byte(text), 0o600)
}

// UseBucket keeps the state with the gcs backend, in the fake-gcs-server at url.
func (w *Workdir) UseBucket(url, bucket, prefix string) error {
	return w.Write("backend.tf", fmt.Sprintf(gcsBackend, bucket, prefix, url))
}

// Init runs "init" without a registry.
func (w *Workdir) Init(ctx context.Context) error {
	_, err := w.Run(ctx, "init", "-plugin-dir="+w.plugins)
	return err
}

// Command prepares a run of the program in the module.
func (w *Workdir) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, w.Program, args...)
	cmd.Dir, cmd.Env = w.Dir, w.Env
	return cmd
}

// Run runs the program and returns its standard output. An error holds its standard error.
func (w *Workdir) Run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := w.Command(ctx, args...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("%s %s: %w\n%s", filepath.Base(w.Program), strings.Join(args, " "), err, &complaint)
	}
	return out, nil
}
