//go:build unix

package e2e

import (
	"bytes"
	"net/http"
	"regexp"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// asOf matches what a command says of the present moment.
var asOf = regexp.MustCompile(`As of [^<]*|"lasted":"[^"]*"|under a minute|\d+ minutes?`)

// answers returns all that the reading commands print.
func (s *site) answers() (texts []string) {
	s.t.Helper()
	for _, command := range [][]string{
		{"status", "--all", "--format", "json"}, {"stacks", "--format", "json"}, {"mute", "list"}, {"config", "show"},
		{"explain", "open"}, {"explain", "muted"}, {"explain", "accepted"}, {"explain", "resolved"},
		{"report", "--format", "csv"}, {"report", "--format", "html"},
	} {
		status := 0
		if command[0] == "status" {
			status = 2
		}
		texts = append(texts, asOf.ReplaceAllString(s.run(status, command...).stdout.String(), ""))
	}
	return texts
}

func TestAStoreMovesToFirestoreAndBack(t *testing.T) {
	t.Parallel()
	origin, cloud, back := newSite(t), newSite(t), newSite(t)
	cloud.useFirestore(testenv.Firestore(t))
	slack := origin.newSlack()
	slack.Fail(slackChannel, http.StatusGone, "channel_is_archived", 0, -1)
	names := []string{"open", "muted", "accepted", "resolved"}
	origin.run(0, "config", "apply", origin.write("policy.yaml", []byte("strict: true")))
	origin.sync("estate", bucketState("estate", names...))
	origin.run(0, "mute", "--resource", "muted", "--for", "24h", "--reason", "moving")
	events := append(edits(declared, changed, names...), edits(changed, declared, "resolved")...)
	origin.run(0, "replay", origin.write("events.jsonl", bytes.Join(events, []byte("\n"))))
	origin.run(0, "accept", "accepted", "--reason", "agreed")
	want := origin.answers()
	mentions(t, want[0], `"muted"`, `"open"`, `"undelivered"`)

	move := func(from, to *site) {
		t.Helper()
		cmd := to.cli("import", "-")
		cmd.Stdin = bytes.NewBufferString(from.run(0, "export").stdout.String())
		start(t, cmd).exits(0)
		expect(t, "the answers after the move", to.answers(), want)
	}
	move(origin, cloud)
	move(cloud, back)

	mended := back.newSlack()
	back.run(0, "tick")
	if len(mended.Posts()) == 0 {
		t.Error("the unsent notices did not go out after the move")
	}
}
