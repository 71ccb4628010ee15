package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

type labels map[string]string

func (l labels) at(key string) string { return cmp.Or(l[key], absent) }

// valueOf also answers for the empty key, and for a resource that is not there, whose keys have no value.
func (l labels) valueOf(key string) string {
	switch {
	case key == "" && l == nil:
		return absent
	case key == "":
		return present
	case l == nil:
		return ""
	default:
		return l.at(key)
	}
}

// with returns a copy in which a key has a value.
func (l labels) with(key, value string) labels {
	l = maps.Clone(l)
	l[key] = value
	if value == absent {
		delete(l, key)
	}
	return l
}

// subject is one key of one resource. The empty key is the resource's existence.
type subject struct{ resource, key string }

const absent, present = "(absent)", "(present)"

var (
	keys        = []string{"a", "b", "c"}
	subjectKeys = []string{"", "a", "b", "c"}
)

// resource is one topic. A nil map means that the cloud, or the state, does not have it.
type resource struct {
	name        string
	code, cloud labels
	owned, seen labels // the state's labels and effective_labels
	// created is true once an apply has created it.
	created  bool
	timeline []moment
	views    []*view
	// published is the feed's last message, and pollIsDue means that a feed that samples has a change to report.
	published *view
	pollIsDue bool
}

// model is what really happened. It shares no logic with the product.
type model struct {
	// authoritative chooses the 4.x provider over the additive one.
	authoritative bool
	resources     []*resource
	serial        int
	// runs has every run so far, run the latest, and lastState the latest state.
	runs      []*run
	run       *run
	lastState *state
}

func (m *model) resource(name string) *resource {
	return m.resources[slices.IndexFunc(m.resources, func(r *resource) bool { return r.name == name })]
}

// drift returns the keys that differ from the code, with their values in the cloud.
func (m *model) drift(r *resource) labels {
	wrong := labels{}
	switch {
	case !r.created:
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

func (m *model) stateFile() string {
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
		changes = append(changes, change(onApply, found, wanted))
		if stored != found {
			drift = append(drift, change(onRefresh, stored, found))
		}
	}
	return fmt.Sprintf(`{"format_version": "1.2", "planned_values": {}, "complete": true, "resource_drift": [%s], "resource_changes": [%s]}`,
		strings.Join(drift, ","), strings.Join(changes, ","))
}
