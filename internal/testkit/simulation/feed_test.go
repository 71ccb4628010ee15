package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// feedKind is how the feed reports changes.
type feedKind int

const (
	promptFeed feedKind = iota
	slowFeed            // every change, hours late and in any order
	// The others report only the latest value, dated when it was set or when it was polled.
	sampledAtChange
	sampledAtPoll
	feedKinds
)

func (w *world) feedDelay() time.Duration {
	if w.feed == promptFeed {
		return 0
	}
	return w.upTo(maxFeedDelay)
}

// change changes the cloud, and has the feed report it.
func (w *world) change(r *resource, after labels) {
	if after == nil && r.cloud == nil {
		return
	}
	w.log("cloud: %s is %v", r.name, after)
	w.audit(r, after)
	pollIsDue := r.changed.After(r.publishedAt)
	r.cloud, r.changed, r.unheard = after, w.now, append(r.unheard, w.now)
	switch {
	case w.feed == promptFeed:
		w.report(r, w.now)()
	case w.feed == slowFeed:
		w.schedule(w.now.Add(w.feedDelay()), outside, w.report(r, w.now))
	case !pollIsDue:
		w.schedule(w.now.Add(w.feedDelay()), outside, func() { w.poll(r) })
	}
}

func (w *world) poll(r *resource) {
	date := r.changed
	if w.feed == sampledAtPoll {
		date = w.now
	}
	for _, e := range w.edits {
		isUnreported := e.resource == r.name && e.at.After(r.publishedAt)
		if isUnreported && !e.at.Equal(date) {
			e.misdated = true
		}
	}
	for _, c := range w.changes {
		isUnreported := c.resource == r.name && c.at.After(r.publishedAt)
		c.misdated = c.misdated || isUnreported && !c.at.Equal(date)
	}
	for s, at := range w.unwritten {
		isUnreported := s.resource == r.name && at.After(r.publishedAt)
		if isUnreported && date.After(w.lastFailure) {
			w.markLimit(s, stateNotWritten) // it now looks like an edit after the run
		}
	}
	w.report(r, date)()
}

// report writes the feed's message about a resource as it is now, and returns what publishes it.
func (w *world) report(r *resource, date time.Time) func() {
	asset := func(l labels, at time.Time) string {
		data := ""
		if l != nil {
			data = fmt.Sprintf(`"data": {"labels": %s}`, docs.Encode(l))
		}
		return fmt.Sprintf(`{"name": "//pubsub.googleapis.com/projects/demo/topics/%s", "assetType": "pubsub.googleapis.com/Topic", "updateTime": %q, "resource": {%s}}`,
			r.name, at.Format(time.RFC3339Nano), data)
	}
	message := fmt.Sprintf(`{"asset": %s, "deleted": %v`, asset(r.cloud, date), r.cloud == nil)
	if r.published != nil {
		message += `, "priorAsset": ` + asset(r.published, r.publishedAt)
	}
	name, since := fmt.Sprintf("%s %v of %s", r.name, r.cloud, date.Format(time.TimeOnly)), r.publishedAt
	r.published, r.publishedAt = r.cloud, date
	return func() {
		w.publish(name, feed.Message{Data: []byte(message + "}")}, func() {
			if len(r.unheard) > 0 && w.now.Sub(r.unheard[0]) > lateFeed {
				r.heardLate = w.now
			}
			r.unheard = slices.DeleteFunc(r.unheard, func(at time.Time) bool { return at.After(since) && !at.After(date) })
			for _, c := range w.changes {
				wasOvertaken := c.resource == r.name && c.at.Before(date) && slices.Contains(r.unheard, c.at)
				c.misdated = c.misdated || wasOvertaken
			}
		})
	}
}
