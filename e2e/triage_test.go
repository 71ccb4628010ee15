//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// shell runs a script with the CLI on its PATH, and a gcloud that only prints its arguments. It returns what they print.
func (s *site) shell(script string) string {
	s.t.Helper()
	s.write("gcloud", []byte("#!/bin/sh\necho \"$*\"\n"))
	if _, err := os.Lstat(s.path("drift-sentinel")); err != nil {
		must(s.t, os.Symlink(testenv.Build(s.t, "./cmd/drift-sentinel"), s.path("drift-sentinel")))
	}
	cmd := s.command("/bin/sh", s.write("script.sh", []byte(script)))
	cmd.Env = append(cmd.Env, "PATH="+filepath.Clean(s.dir))
	return start(s.t, cmd).exits(0).stdout.String()
}

func TestABucketMadeByHandGivesOneViolationUntilItIsLabelled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.useFirestore(testenv.Firestore(t))
	inbox, slack := s.newInbox(), s.newSlack()
	events := s.newEventTopic(s.serve())
	s.run(0, "config", "apply", s.write("policy.yaml", []byte("require: [{labels: {cost-center: {values: [cc-1042]}}}]")))

	events.deliver(fmt.Appendf(nil, `{"logName": "projects/demo/logs/cloudaudit.googleapis.com%%2Factivity", "timestamp": %q,
		"protoPayload": {"serviceName": "storage.googleapis.com", "methodName": "storage.buckets.create",
		"resourceName": "projects/_/buckets/scratch", "authenticationInfo": {"principalEmail": "analyst@example.com"}}}`, time.Now().Format(time.RFC3339Nano)))
	events.deliver(edits(nil, labels{}, "scratch")...)

	notices := inbox.take(1)
	expect(t, "notices", len(notices), 1)
	expect(t, "the severity", notices[0].attributes["severity"], "violation")
	expect(t, "the creator", notices[0].Findings[0].Actor.Principal, "analyst@example.com")
	eventually(t, "Slack has the message", func() bool { return len(slack.Posts()) == 1 })
	command := regexp.MustCompile(`gcloud storage .*`).FindString(slack.Posts()[0].All)
	expect(t, "the call", s.shell(command), "storage buckets update gs://scratch --update-labels=cost-center=cc-1042\n")

	events.deliver(edits(labels{}, labels{"cost-center": "cc-1042"}, "scratch")...)
	inbox.hears("resolved: resolved scratch cost-center")
}

func TestFourHundredFindingsTakeOneScriptAndOneAccept(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	names := buckets(200)
	s.sync("billing", bucketState("billing", names[:100]...))
	s.sync("search", bucketState("search", names[100:]...))
	s.serve().deliver(edits(declared, labels{"env": "dev"}, names...)...)
	expect(t, "findings", len(s.findings()), 400)

	var want strings.Builder
	for _, name := range names[:100] {
		want.WriteString("storage buckets update gs://" + name + " --update-labels=cost-center=cc-1042,env=prod\n")
	}
	expect(t, "calls", s.shell(s.run(0, "fix", "--stack", "billing").stdout.String()), want.String())

	s.run(0, "accept", "--stack", "search", "--for", "5s", "--yes", "--reason", "a trial")
	s.run(0, "status", "--stack", "search")
	eventually(t, "the acceptances have ended", func() bool {
		s.run(0, "tick")
		return len(s.findings()) == 400
	})

	s.shell(s.status().Findings[0].Fix.Accept)
	expect(t, "findings after the suggested command", len(s.findings()), 399)
}
