package stories

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/clitest"
)

const (
	// stack is the name that the bucket gives to a story's first state.
	stack = clitest.BucketName + "/demo/default"

	stepGap  = 2 * time.Minute  // before a command, a merge or an edit
	eventGap = 20 * time.Second // before anything else
	feedLag  = time.Second      // from a call to its change
	// endedAgo is more than the default grace period.
	endedAgo = 8 * time.Minute
)

// mode is one way to tell a story.
type mode struct {
	evidence   evidence
	feedIsLate bool
}

// player tells one story to a new store.
type player struct {
	t *testing.T
	mode
	story  story
	cli    *clitest.Runner
	bucket *clitest.Bucket

	dates     clitest.Feed
	feed      []json.RawMessage // every message so far
	knowsCode bool
}

func newPlayer(t *testing.T, m mode, s story) *player {
	cli := clitest.NewRunner(t)
	return &player{t: t, mode: m, story: s, cli: cli, bucket: cli.NewBucket(), dates: clitest.Feed{}}
}

func (e event) gap() time.Duration {
	if e.Step != "" || e.Edit != nil {
		return stepGap
	}
	return eventGap
}

// play tells the whole story, and ends with a tick.
func (p *player) play() {
	at := time.Now().UTC().Truncate(time.Microsecond).Add(-endedAgo)
	for _, e := range p.story.Events {
		at = at.Add(-e.gap())
	}
	for _, e := range p.story.Events {
		at = at.Add(e.gap())
		switch {
		case e.Code != nil:
			p.merge(e.Code)
		case e.Write != "":
			p.deliver(p.bucket.Write(e.Write, p.content(e, at), at))
		case e.Delete != "":
			p.deliver(p.bucket.Delete(e.Delete, at))
		case e.Audit != nil:
			p.call(e, at)
		}
	}
	if p.feedIsLate {
		p.deliver(p.feed...)
	}
	p.cli.Run("tick")
}

// endWaits repeats the feed, which has each resource judged as if its timed waits were over.
func (p *player) endWaits() { p.expectNoFalseAlarm(p.cli.Replay(p.feed)) }

// merge syncs only the first revision, as a team does that adds nothing to its pipelines.
func (p *player) merge(files map[string]string) {
	if p.knowsCode {
		return
	}
	dir := p.t.TempDir()
	for name, text := range files {
		must(p.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	p.cli.Run("sync", "--stack", stack, "--code", dir)
	p.knowsCode = true
}

// content returns a written object. A lock holds its own time, which moves with the story.
func (p *player) content(e event, at time.Time) []byte {
	if !strings.HasSuffix(e.Write, ".tflock") {
		return e.Content
	}
	var lock map[string]string
	must(p.t, json.Unmarshal(e.Content, &lock))
	lock["Created"] = at.Format(time.RFC3339Nano)
	return clitest.JSON(p.t, lock)
}

func (p *player) call(e event, at time.Time) {
	if p.evidence == audit {
		p.deliver(clitest.JSON(p.t, struct {
			LogName   string          `json:"logName"`
			Timestamp time.Time       `json:"timestamp"`
			Payload   json.RawMessage `json:"protoPayload"`
		}{"projects/demo/logs/cloudaudit.googleapis.com%2Factivity", at, e.Audit}))
	}
	if e.Feed == nil {
		return
	}
	message := clitest.JSON(p.t, p.dates.Date(*e.Feed, at.Add(feedLag)))
	p.feed = append(p.feed, message)
	if !p.feedIsLate {
		p.deliver(message)
	}
}

func (p *player) deliver(messages ...json.RawMessage) {
	p.expectNoFalseAlarm(p.cli.Replay(messages, "--no-settle"))
}

func (p *player) expectNoFalseAlarm(notices []clitest.Notice) {
	for _, notice := range notices {
		if notice.Type == "health" {
			p.t.Errorf("%s was reported as unhealthy", notice.Resource)
		}
		for _, f := range notice.Findings {
			isDeserved := f.Kind != "conflict" && p.story.hasEdit(f)
			if f.IsAlarm() && !isDeserved {
				p.t.Errorf("a false alarm on %s: %s, with %s %s", f.Resource, f.Kind, f.Key, describe(f.Actual))
			}
		}
	}
}
