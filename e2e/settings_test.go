//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// One policy ignores the first half of the buckets, and the next one the second half.
func TestANewPolicyReachesEveryEventInFlight(t *testing.T) {
	t.Parallel()
	const each = 300
	s := newSite(t)
	s.useFirestore(testenv.Firestore(t))
	var names []string
	for i := range each {
		names = append(names, fmt.Sprint("first-", i), fmt.Sprint("second-", i))
	}
	ignore := func(half string) {
		s.run(0, "config", "apply", s.write("policy.yaml", fmt.Appendf(nil, `rules: [{match: {resource: "*/%s-*"}, ignore: true}]`, half)))
	}
	ignore("first")
	s.sync("estate", bucketState("estate", names...))
	server, events := s.serve(), edits(declared, changed, names...)

	var flood sync.WaitGroup
	var left [][]byte
	flood.Go(func() { left = server.pushAll(slices.Values(events)) })
	ignore("second")
	flood.Wait()
	server.deliver(left...)
	within(t, 2*time.Minute, "all of the first half is open, and nothing else", func() bool {
		findings := s.findings()
		isOther := func(line string) bool { return !strings.HasPrefix(line, "open first-") }
		return len(findings) == each && !slices.ContainsFunc(findings, isOther)
	})
}
