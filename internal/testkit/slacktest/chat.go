package slacktest

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// post and update are Slack's rules for its two verbs. The caller holds the lock.

func (s *Server) post(to string, m message) answer {
	c := s.channel(to)
	if fault, ok := c.takeFault(); ok {
		return fault
	}
	p, code := m.read()
	now := s.now()
	switch {
	case to == "" || to == MissingChannel:
		return s.refuse(http.StatusNotFound, "channel_not_found")
	case c.rule.forbids(m):
		return s.refuse(http.StatusForbidden, string(c.rule))
	case code != "":
		return s.refuse(http.StatusBadRequest, code)
	case m.ThreadTS != "" && !s.has(c, m.ThreadTS):
		return s.refuse(http.StatusBadRequest, "thread_not_found")
	case now.Before(c.nextPost):
		a := s.refuse(http.StatusTooManyRequests, "ratelimited")
		a.retryAfter = c.nextPost.Sub(now)
		return a
	}
	c.nextPost = now.Add(time.Second)
	p.Channel, p.At, p.ThreadTS = c.name, now, m.ThreadTS
	p.TS = fmt.Sprintf("%d.%06d", now.Unix(), len(s.posts)+1)
	s.posts = append(s.posts, p)
	return answer{status: http.StatusOK, channel: c.id, ts: p.TS}
}

func (s *Server) update(id, ts string, m message) answer {
	c := s.channel(id)
	if fault, ok := c.takeFault(); ok {
		return fault
	}
	p, code := m.read()
	switch {
	case id != c.id: // unlike a post, an edit cannot give its channel by name
		return s.refuse(http.StatusNotFound, "channel_not_found")
	case !s.has(c, ts):
		return s.refuse(http.StatusNotFound, "message_not_found")
	case code != "":
		return s.refuse(http.StatusBadRequest, code)
	}
	p.Channel, p.At, p.TS = c.name, s.now(), ts
	s.edits = append(s.edits, p)
	return answer{status: http.StatusOK, channel: c.id, ts: ts}
}

func (s *Server) has(c *channel, ts string) bool {
	isRestored := slices.ContainsFunc(s.restored, func(p Post) bool { return p.TS == ts })
	return isRestored || slices.ContainsFunc(s.posts, func(p Post) bool { return p.Channel == c.name && p.TS == ts })
}

func (s *Server) refuse(status int, code string) answer {
	s.refused++
	return answer{status: status, code: code}
}

func (c *channel) takeFault() (answer, bool) {
	if c.faults == 0 {
		return answer{}, false
	}
	if c.faults > 0 {
		c.faults--
	}
	return c.fault, true
}
