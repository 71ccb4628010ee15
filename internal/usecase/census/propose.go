package census

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
)

const (
	// A key is required from requiredShare of the resources on, in all its spellings, and mentioned from mentionedShare.
	requiredShare  = 0.25
	mentionedShare = 0.05
	// mostProposed is how many keys a requirement names, and mostValues how many values are still a closed list.
	mostProposed = 20
	mostValues   = 10
)

const policyHead = `# A first policy, from the labels of %s. It only warns: its findings are info,
# which notifies no channel and fails no check.
#
#   1. Delete the keys that you do not want to require.
#   2. drift-sentinel config apply FILE      (this replaces the store's whole policy)
#   3. drift-sentinel status --kind missing
#   4. drift-sentinel fix --kind missing --severity info
#   5. To enforce a requirement, delete its severity, and apply the file again.
`

// population is the resources whose labels follow one API's rules.
type population struct {
	api        api
	noun       string
	assetTypes string // in YAML
}

var populations = []population{
	{google, "Google Cloud resource", `"*.googleapis.com/*"`},
	{kubernetes, "Kubernetes object", `["k8s.io/*", "*.k8s.io/*"]`},
}

// FirstPolicy returns the text of a policy that warns of resources that lack the estate's common keys.
// It leaves out the keys of services and tools, and the resources that services made.
func (c *Census) FirstPolicy() string {
	var requirements strings.Builder
	requiresAny := false
	for _, p := range populations {
		proposals := c.proposals(p)
		if len(proposals) == 0 {
			continue
		}
		text := c.requirement(p, proposals)
		if proposals[0].isRequired() {
			requiresAny = true
		} else {
			text = "  # " + strings.ReplaceAll(strings.TrimSpace(text), "\n  ", "\n  # ") + "\n"
		}
		requirements.WriteString(text)
	}
	text := fmt.Sprintf(policyHead, plural.Of(c.Resources, "resource"))
	if c.ServiceMade > 0 {
		text += fmt.Sprintf("#\n# Nothing is required of the %s that services made for themselves.\n", plural.Of(c.ServiceMade, "resource"))
	}
	if !requiresAny {
		text += fmt.Sprintf("#\n# No key of yours is on %s of the resources, so none is required yet.\n", percent(requiredShare))
	}
	return text + "require:\n" + cmp.Or(requirements.String(), "  # - labels: {cost-center: {}}\n  #   severity: info\n")
}

// proposal is a key that could be required.
type proposal struct {
	key    *Key
	others []*Key // its other spellings
	// share adds up those of all its spellings.
	share float64
}

func (p proposal) isRequired() bool { return p.share >= requiredShare }

// proposals returns the commonest first. Each has the commonest spelling that the API accepts.
func (c *Census) proposals(p population) (proposals []proposal) {
	keys := slices.DeleteFunc(slices.Clone(c.Keys), func(k *Key) bool { return k.Field != label.FieldLabels || k.setByPeople[p.api] == 0 })
	slices.SortStableFunc(keys, func(a, b *Key) int { return cmp.Compare(b.setByPeople[p.api], a.setByPeople[p.api]) })
	groups := (&Census{Keys: keys}).SimilarKeys()
	isGrouped := map[*Key]bool{}
	for _, k := range slices.Concat(groups...) {
		isGrouped[k] = true
	}
	for _, k := range keys {
		if !isGrouped[k] {
			groups = append(groups, []*Key{k})
		}
	}
	for _, spellings := range groups {
		resources := 0
		for _, k := range spellings {
			resources += k.setByPeople[p.api]
		}
		share := float64(resources) / float64(c.madeByPeople[p.api])
		if share < mentionedShare {
			continue
		}
		if i := slices.IndexFunc(spellings, func(k *Key) bool { return p.accepts(k.Key, "{}") }); i >= 0 {
			proposals = append(proposals, proposal{spellings[i], slices.Concat(spellings[:i], spellings[i+1:]), share})
		}
	}
	slices.SortFunc(proposals, func(a, b proposal) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.key.Key, b.key.Key))
	})
	return proposals[:min(len(proposals), mostProposed)]
}

// accepts reports whether a policy may require a key of the population. allowed is in YAML.
func (p population) accepts(key, allowed string) bool {
	_, err := policy.Parse(fmt.Appendf(nil, "require: [{match: {asset_type: %s}, labels: {%q: %s}}]", p.assetTypes, key, allowed))
	return err == nil
}

// requirement writes an item of "require". Users' text is always quoted, so it stays text and on one line.
func (c *Census) requirement(p population, proposals []proposal) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	all := c.madeByPeople[p.api]
	line("  - match: {asset_type: %s} # %s", p.assetTypes, plural.Of(all, p.noun))
	line("    severity: info")
	line("    labels:")
	for _, proposed := range proposals {
		key, resources := proposed.key.Key, proposed.key.setByPeople[p.api]
		line("      # On %s (%s).", plural.Of(resources, "resource"), percent(float64(resources)/float64(all)))
		for _, other := range proposed.others {
			// The proposal takes any value, so fix leaves a key with another letter alone.
			advice := "fix will not copy its value"
			if label.AreOneWord(key, other.Key) {
				advice = "fix can copy its value"
			}
			line("      # Also spelt %q, on %d; %s.", other.Key, other.setByPeople[p.api], advice)
		}
		// A list is never in force, since today's values may not be the right ones, and fix would spread them.
		if allowed := proposed.closedList(); allowed != "" && p.accepts(key, allowed) {
			line("      # To allow only today's values: %s", allowed)
		}
		if proposed.isRequired() || !proposals[0].isRequired() {
			line("      %q: {}", key)
		} else {
			line("      # %q: {}", key)
		}
	}
	return text.String()
}

// closedList returns the values of all spellings in YAML, without the rarer of similar ones. It
// returns "" if there are many, or if any cannot be shown.
func (p proposal) closedList() string {
	resources := map[string]int{}
	for _, k := range append([]*Key{p.key}, p.others...) {
		if k.DistinctValues > len(k.Values) || slices.ContainsFunc(k.Values, func(v Value) bool { return !v.IsWhole() }) {
			return ""
		}
		for _, v := range k.Values {
			resources[v.Value] += v.Resources
		}
	}
	delete(resources, "")
	var values []Value
	for text, n := range resources {
		values = append(values, Value{Value: text, Resources: n})
	}
	for _, group := range similarValues(commonest(values)) {
		values = slices.DeleteFunc(values, func(v Value) bool { return slices.Contains(group[1:], v) })
	}
	if len(values) == 0 || len(values) > mostValues {
		return ""
	}
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = strconv.Quote(v.Value)
	}
	return "{values: [" + strings.Join(quoted, ", ") + "]}"
}
