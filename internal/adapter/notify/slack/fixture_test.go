package slack_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/notify/slack"
	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/slacktest"
)

const channel = "#drift"

var (
	start  = time.Date(2026, 1, 5, 11, 0, 0, 0, time.UTC)
	absent label.Slot
)

func holding(text string) label.Slot { return label.Holding(label.ValueOf(text)) }

func changed(key string, actual label.Slot) engine.Finding {
	f := engine.Finding{Status: engine.Open, Verdict: engine.Verdict{
		Ref: label.Ref{Field: label.FieldLabels, Key: key}, Kind: engine.Changed, Expected: holding("prod"), Actual: actual,
		Owner: label.User, Severity: engine.Drift, Reason: engine.Differs, NextApply: engine.WillSet,
		Stack: "billing", Address: "google_storage_bucket.invoices", Tool: ownership.Terraform,
	}}
	if !actual.Present {
		f.Kind = engine.Removed
	}
	return f
}

func restored(f engine.Finding) engine.Finding {
	f.Status, f.Reason, f.Actual = engine.Resolved, engine.Agrees, f.Expected
	return f
}

// news is the item that announces findings on a bucket.
func news(bucket string, findings ...engine.Finding) alert.Item {
	it := alert.Item{Purpose: alert.News, Notice: engine.Notice{
		Resource: "//storage.googleapis.com/" + bucket, AssetType: "storage.googleapis.com/Bucket", Project: "shop", Findings: findings,
	}}
	for _, f := range findings {
		change := engine.Change{Type: engine.Opened, Finding: f}
		if f.Status == engine.Resolved {
			change.Type = engine.Closed
		}
		it.Changes = append(it.Changes, change)
	}
	return it
}

func alone(it alert.Item) alert.Post { return alert.Post{Kind: alert.Alone, Items: []alert.Item{it}} }

func someDrift() alert.Post { return alone(news("invoices", changed("env", holding("dev")))) }

// unhurried returns a Slack whose clock moves on between requests, so that none meets the rate limit.
func unhurried(t *testing.T) *slacktest.Server {
	now := start
	return slacktest.New(t, func() time.Time { now = now.Add(time.Second); return now })
}

func botOf(s *slacktest.Server) *slack.Bot {
	return slack.NewBot(slacktest.Token, channel, s.APIURL(), nil)
}

// bothWays runs a test by webhook and by bot.
func bothWays(t *testing.T, test func(*testing.T, func(*slacktest.Server) alert.Chat)) {
	t.Run("webhook", func(t *testing.T) {
		test(t, func(s *slacktest.Server) alert.Chat { return slack.NewWebhook(s.WebhookURL(channel), nil) })
	})
	t.Run("bot", func(t *testing.T) {
		test(t, func(s *slacktest.Server) alert.Chat { return botOf(s) })
	})
}

// posted returns what Slack shows of a post, which it must take at the first attempt.
func posted(t *testing.T, connect func(*slacktest.Server) alert.Chat, post alert.Post) slacktest.Post {
	t.Helper()
	server := unhurried(t)
	if _, err := connect(server).Post(t.Context(), post, alert.Thread{}); err != nil || server.Refused() > 0 {
		t.Fatalf("Slack refused %d requests: %v", server.Refused(), err)
	}
	return server.Posts()[0]
}

func failureOf(t *testing.T, err error) *alert.Failure {
	t.Helper()
	failure, ok := errors.AsType[*alert.Failure](err)
	if !ok {
		t.Fatalf("got %v, want an *alert.Failure", err)
	}
	return failure
}

func requireInOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", phrase, text)
		}
	}
}
