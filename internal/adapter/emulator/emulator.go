// Package emulator runs stand-ins for Google's services on loopback.
package emulator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrMissing means that a program is not installed. The error that wraps it says how to install it.
var ErrMissing = errors.New("not installed")

// Firestore starts Google's Firestore emulator and waits until it answers. The context bounds the
// start only; the caller must call Stop.
func Firestore(ctx context.Context) (*Process, error) {
	return component{
		name: "the Firestore emulator", id: "cloud-firestore-emulator", pkg: "google-cloud-cli-firestore-emulator",
	}.start(ctx, "emulators", "firestore", "start")
}

// PubSub starts Google's Pub/Sub emulator, which serves any project, and waits until it answers.
// The context bounds the start only; the caller must call Stop.
func PubSub(ctx context.Context) (*Process, error) {
	return component{
		name: "the Pub/Sub emulator", id: "pubsub-emulator", pkg: "google-cloud-cli-pubsub-emulator",
	}.start(ctx, "beta", "emulators", "pubsub", "start")
}

// component is an emulator that comes with the Google Cloud CLI.
type component struct {
	name string
	id   string // for "gcloud components", and its directory under platform/
	pkg  string // for apt and dnf
}

func (c component) start(ctx context.Context, args ...string) (*Process, error) {
	gcloud, err := c.find()
	if err != nil {
		return nil, err
	}
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(gcloud, append(args, "--project=demo", "--host-port="+addr.String())...)
	// Without these, gcloud calls the metadata server and Google.
	cmd.Env = append(os.Environ(),
		"CLOUDSDK_CORE_CHECK_GCE_METADATA=false",
		"CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true",
		"CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK=true")
	return Start(ctx, c.name, addr.String(), cmd)
}

// find returns the path of gcloud, if all that the component needs is there.
func (c component) find() (string, error) {
	install := fmt.Sprintf(`run "gcloud components install beta %s", or install the package %s`, c.id, c.pkg)
	gcloud, err := exec.LookPath("gcloud")
	if err != nil {
		return "", fmt.Errorf("%s needs gcloud, which is %w: get it from https://cloud.google.com/sdk/docs/install, then %s",
			c.name, ErrMissing, install)
	}
	// A gcloud that is a wrapper hides its components, so it must report a missing one itself.
	if target, err := filepath.EvalSymlinks(gcloud); err == nil {
		platform := filepath.Join(target, "..", "..", "platform")
		if exists(platform) && !exists(filepath.Join(platform, c.id)) {
			return "", fmt.Errorf("%s is %w: %s", c.name, ErrMissing, install)
		}
	}
	if _, err := exec.LookPath("java"); err != nil {
		return "", fmt.Errorf("%s needs Java, which is %w: install a Java runtime and put it on the PATH", c.name, ErrMissing)
	}
	return gcloud, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
