// Package fakegcs runs fake-gcs-server on loopback, for tests and benchmarks.
package fakegcs

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/emulator"
)

// Notifications names a topic in a Pub/Sub emulator. Without a Topic, none are sent.
type Notifications struct{ Host, Project, Topic string }

// Start starts fake-gcs-server, whose path is program, with no buckets. The context bounds the
// start only; the caller must call Stop.
func Start(ctx context.Context, program string, n Notifications) (*emulator.Process, error) {
	addr, err := emulator.FreeAddr()
	if err != nil {
		return nil, err
	}
	host := addr.String()
	cmd := exec.Command(program, "-scheme", "http", "-backend", "memory",
		"-host", addr.Addr().String(), "-port", fmt.Sprint(addr.Port()),
		"-public-host", host, "-external-url", "http://"+host)
	if n.Topic != "" {
		if n.Host == "" { // The server would look for credentials and publish to Google.
			return nil, fmt.Errorf("starting fake-gcs-server: topic %s needs the host of a Pub/Sub emulator", n.Topic)
		}
		cmd.Args = append(cmd.Args,
			"-event.pubsub-project-id", n.Project, "-event.pubsub-topic", n.Topic, "-event.list", "finalize,delete")
		cmd.Env = append(os.Environ(), "PUBSUB_EMULATOR_HOST="+n.Host)
	}
	return emulator.Start(ctx, "fake-gcs-server", host, cmd)
}
