package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	slackapi "github.com/slack-go/slack"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/notify/slack"
)

// channel is a Slack incoming webhook on loopback, which keeps what a reader would see.
type channel struct {
	*httptest.Server
	mu    sync.Mutex
	posts []string
}

func newChannel() *channel {
	c := &channel{}
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var posted slackapi.WebhookMessage
		if err := json.NewDecoder(r.Body).Decode(&posted); err != nil || posted.Blocks == nil {
			http.Error(w, "invalid_payload", http.StatusBadRequest)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.posts = append(c.posts, slack.Message{Blocks: posted.Blocks.BlockSet}.Plain())
		_, _ = io.WriteString(w, "ok")
	}))
	return c
}

func (c *channel) take() (posts []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	posts, c.posts = c.posts, nil
	return posts
}
