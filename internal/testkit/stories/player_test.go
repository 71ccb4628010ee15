package stories

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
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
	repo   string

	dates       clitest.Feed
	feed        []json.RawMessage          // every message so far
	latest      map[string]json.RawMessage // by resource
	knowsCode   bool
	isInstalled bool
}

func newPlayer(t *testing.T, m mode, s story) *player {
	cli := clitest.NewRunner(t)
	return &player{
		t: t, mode: m, story: s, cli: cli, bucket: cli.NewBucket(), repo: t.TempDir(), dates: clitest.Feed{}, latest: map[string]json.RawMessage{},
		isInstalled: !slices.ContainsFunc(s.Events, func(e event) bool { return e.Install }),
	}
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
			p.merge(e.Code, at)
		case e.Install:
			p.install()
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

// merge commits a revision and syncs it. A team that adds nothing to its pipelines syncs only its first.
func (p *player) merge(files map[string]string, at time.Time) {
	for name, text := range files {
		must(p.t, os.WriteFile(filepath.Join(p.repo, name), []byte(text), 0o600))
	}
	switch {
	case p.evidence == code:
		clitest.Commit(p.t, p.repo, at)
		if p.isInstalled {
			p.cli.Run("sync", "--repo", p.repo)
		}
	case !p.knowsCode:
		p.cli.Run("sync", "--stack", stack, "--code", p.repo)
		p.knowsCode = true
	}
}

// install reads what is already there: the states, the code as a baseline, and each resource as it is now.
func (p *player) install() {
	p.isInstalled = true
	p.cli.Run("sync", "gs://"+clitest.BucketName)
	p.cli.Run("sync", "--repo", p.repo, "--applied")
	for _, name := range slices.Sorted(maps.Keys(p.latest)) {
		p.deliver(p.latest[name])
	}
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
	if p.evidence.includes(audit) {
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
	p.latest[e.Feed.Asset.Name] = message
	if !p.feedIsLate {
		p.deliver(message)
	}
}

func (p *player) deliver(messages ...json.RawMessage) {
	if p.isInstalled {
		p.expectNoFalseAlarm(p.cli.Replay(messages, "--no-settle"))
	}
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
