package simulation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/query"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

type labels map[string]string

func (l labels) at(key string) string { return cmp.Or(l[key], absent) }

func (l labels) set(key, value string) {
	if l[key] = value; value == absent {
		delete(l, key)
	}
}

var keys = []string{"a", "b", "c"}

// resource is one topic. A nil map means that the cloud, or the state, does not have it.
type resource struct {
	name        string
	code, cloud labels
	owned, seen labels // the state's labels and effective_labels
	// unheard counts the feed's messages that the sentinel has yet to take, and edited is when each key was last changed.
	unheard int
	edited  map[string]time.Time
}

// model is what really happened. It shares no logic with the product.
type model struct {
	// authoritative chooses the 4.x provider over the additive one.
	authoritative bool
	resources     []*resource
	serial        int
	applying      bool
	calm          bool // no more failures
	byHand        map[subject][]string
	// excused holds what no state can settle: an edit during an apply, or a refresh that beat the feed.
	excused map[subject]bool
}

func (m *model) isExcused(s subject) bool { return m.excused[s] || m.excused[subject{s.resource, ""}] }

func (m *model) mayAlarm(s subject, actual string) bool {
	return slices.Contains(m.byHand[s], actual) || m.isExcused(s)
}

// drift returns the keys that differ from the code, with their values in the cloud.
func (m *model) drift(r *resource) labels {
	wrong := labels{}
	switch {
	case r.owned == nil:
	case r.cloud == nil:
		wrong[""] = absent
	default:
		for _, key := range keys {
			if r.cloud[key] != r.code[key] && (m.authoritative || r.code[key] != "") {
				wrong[key] = r.cloud.at(key)
			}
		}
	}
	return wrong
}

// refreshed returns what a refresh would put in the state.
func (m *model) refreshed(r *resource) (owned, seen labels) {
	if r.owned == nil || r.cloud == nil {
		return nil, nil
	}
	if m.authoritative {
		return maps.Clone(r.cloud), maps.Clone(r.cloud)
	}
	owned = labels{}
	for key := range r.owned {
		owned[key] = r.cloud[key]
	}
	return owned, maps.Clone(r.cloud)
}

// applied returns what an apply would leave in the cloud.
func (m *model) applied(r *resource) labels {
	after := labels{}
	if !m.authoritative {
		maps.Copy(after, r.cloud)
		maps.DeleteFunc(after, func(key, _ string) bool { _, owned := r.owned[key]; return owned })
	}
	maps.Copy(after, r.code)
	return after
}

func (m *model) attributes(r *resource, owned, seen labels) string {
	if owned == nil {
		return "null"
	}
	text := fmt.Sprintf(`{"id": "projects/demo/topics/%s", "project": "demo", "name": %[1]q, "labels": %s`, r.name, docs.Encode(owned))
	if !m.authoritative {
		text += fmt.Sprintf(`, "terraform_labels": %s, "effective_labels": %s`, docs.Encode(owned), docs.Encode(seen))
	}
	return text + "}"
}

func (m *model) state() string {
	var blocks []string
	for _, r := range m.resources {
		if r.owned != nil {
			blocks = append(blocks, fmt.Sprintf(`{"mode": "managed", "type": "google_pubsub_topic", "name": %q, "instances": [{"attributes": %s}]}`,
				r.name, m.attributes(r, r.owned, r.seen)))
		}
	}
	m.serial++
	return fmt.Sprintf(`{"version": 4, "terraform_version": "1.15.5", "serial": %d, "lineage": "l", "resources": [%s]}`, m.serial, strings.Join(blocks, ","))
}

func (m *model) plan() string {
	var drift, changes []string
	for _, r := range m.resources {
		change := func(action, before, after string) string {
			return fmt.Sprintf(`{"address": "google_pubsub_topic.%s", "mode": "managed", "type": "google_pubsub_topic", "name": %[1]q,
				"change": {"actions": [%q], "before": %s, "after": %s}}`, r.name, action, before, after)
		}
		owned, seen := m.refreshed(r)
		stored, found, wanted := m.attributes(r, r.owned, r.seen), m.attributes(r, owned, seen), m.attributes(r, r.code, m.applied(r))
		onRefresh, onApply := "update", "update"
		if owned == nil {
			onRefresh, onApply = "delete", "create"
		}
		if changes = append(changes, change(onApply, found, wanted)); stored != found {
			drift = append(drift, change(onRefresh, stored, found))
		}
	}
	return fmt.Sprintf(`{"format_version": "1.2", "planned_values": {}, "complete": true, "resource_drift": [%s], "resource_changes": [%s]}`,
		strings.Join(drift, ","), strings.Join(changes, ","))
}

// checkAnnounced runs after a quiet time, when what is announced must be what is wrong.
func (w *world) checkAnnounced() {
	w.log("check")
	for _, r := range w.resources {
		wrong := w.drift(r)
		for _, key := range append([]string{""}, keys...) {
			s := subject{r.name, key}
			switch heard := w.audience.open[s].actual; {
			case w.isExcused(s):
			case wrong[key] != "" && heard != wrong[key]:
				w.fail("lasting drift is not announced: %v is %s, and the topic has %q", s, wrong[key], heard)
			case heard != wrong[key]:
				w.fail("%v is announced as %s, and is not resolved", s, heard)
			case heard != "":
				w.counts.Announced++
			}
		}
	}
}

// checkPlanned runs after a plan, which must bring even excused drift to light.
func (w *world) checkPlanned() {
	var status *query.Status
	w.command("status", func(ctx context.Context) (err error) {
		status, err = w.cli.Query.Status(ctx, true)
		return err
	})
	for _, r := range w.resources {
		for key := range w.drift(r) {
			if !slices.ContainsFunc(status.Findings, func(f engine.View) bool { return catalog.ShortName(f.Resource) == r.name && f.Key == key }) {
				w.fail("a plan does not show the drift of %s %q even as pending", r.name, key)
			}
			if s := (subject{r.name, key}); w.isExcused(s) && w.audience.open[s].actual == "" {
				w.counts.Excused++
			}
		}
	}
}

// checkAllResolved runs after the last apply.
func (w *world) checkAllResolved() {
	for s, heard := range w.audience.open {
		w.fail("%v was announced as %s, and the topic never hears of its resolution", s, heard.actual)
	}
	for s, open := range w.audience.told {
		if open {
			w.fail("the chat never hears of the resolution of %v", s)
		}
	}
	if unsent, _ := w.store.Find(context.Background(), store.Query{Kind: "outbox", Limit: 1}); len(unsent) > 0 {
		w.fail("an item is never sent: %s", unsent[0].Body)
	}
}
