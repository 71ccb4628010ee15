package simulation

import (
	"fmt"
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

// change changes the cloud, and has the audit log and the feed report it. by is nil for a change by hand.
func (w *world) change(r *resource, after labels, by *run) {
	if after == nil && r.cloud == nil {
		return
	}
	w.log("cloud: %s is %v", r.name, after)
	c := w.audit(r, after, by)
	r.cloud = after
	w.record(r, c)
	switch {
	case w.feed == promptFeed:
		w.report(r, w.now)()
	case w.feed == slowFeed:
		w.schedule(w.now.Add(w.feedDelay()), outside, w.report(r, w.now))
	case !r.pollIsDue:
		r.pollIsDue = true
		w.schedule(w.now.Add(w.feedDelay()), outside, func() { w.poll(r) })
	}
}

func (w *world) poll(r *resource) {
	r.pollIsDue = false
	date := w.now
	if w.feed == sampledAtChange {
		date = r.timeline[len(r.timeline)-1].at
	}
	w.report(r, date)()
}

// report writes the feed's message about a resource as it is now, and returns what publishes it.
func (w *world) report(r *resource, date time.Time) func() {
	asset := func(v *view) string {
		data := ""
		if l := r.timeline[v.shows].cloud; l != nil {
			data = fmt.Sprintf(`"data": {"labels": %s}`, docs.Encode(l))
		}
		return fmt.Sprintf(`{"name": "//pubsub.googleapis.com/projects/demo/topics/%s", "assetType": "pubsub.googleapis.com/Topic", "updateTime": %q, "resource": {%s}}`,
			r.name, v.dated.Format(time.RFC3339Nano), data)
	}
	v := &view{shows: len(r.timeline) - 1, dated: date, heard: never}
	message := fmt.Sprintf(`{"asset": %s, "deleted": %v`, asset(v), r.cloud == nil)
	if r.published != nil && r.timeline[r.published.shows].cloud != nil {
		message += `, "priorAsset": ` + asset(r.published)
	}
	name := fmt.Sprintf("%s %v of %s", r.name, r.cloud, date.Format(time.TimeOnly))
	r.published, r.views = v, append(r.views, v)
	return func() {
		w.publish(name, feed.Message{Data: []byte(message + "}")}, func() {
			v.heard = w.now
			if len(r.timeline[v.shows].drift) > 0 {
				w.tickAfterEdit()
			}
		})
	}
}
