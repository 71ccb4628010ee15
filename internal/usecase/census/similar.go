package census

import (
	"slices"
	"strings"
	"unicode"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// mostPeers bounds the texts that one text is compared with, and so the time that many take.
const mostPeers = 100

// longForms has the usual short words of labels. They are too loose a match to copy a value by.
var longForms = map[string]string{
	"app": "application", "apps": "application", "bu": "businessunit", "centre": "center", "ctr": "center", "dept": "department",
	"dev": "development", "env": "environment", "envs": "environment", "org": "organization", "organisation": "organization",
	"owners": "owner", "prd": "production", "prod": "production", "proj": "project", "sbx": "sandbox", "stage": "staging",
	"stg": "staging", "svc": "service", "teams": "team", "tst": "test", "ver": "version",
}

// longSpelling returns a text's bare spelling, with its short words written out.
func longSpelling(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		if long, isShort := longForms[word]; isShort {
			words[i] = long
		}
	}
	return label.BareSpelling(strings.Join(words, "-"))
}

// similarPairs calls found with the places of each two texts that are probably one thing, the earlier first.
// Give the commonest texts first, since only they are compared with all the others.
func similarPairs(texts []string, found func(earlier, later int)) {
	byLong, byOutline := map[string][]int{}, map[string][]int{}
	remember := func(peers map[string][]int, under string, i int) {
		if len(peers[under]) < mostPeers {
			peers[under] = append(peers[under], i)
		}
	}
	for i, text := range texts {
		long, outline := longSpelling(text), outlineOf(text)
		if long == "" {
			continue
		}
		similar := slices.Clone(byLong[long])
		for _, peer := range byOutline[outline] {
			if label.AreNearSpellings(texts[peer], text) {
				similar = append(similar, peer)
			}
		}
		slices.Sort(similar)
		for _, peer := range slices.Compact(similar) {
			found(peer, i)
		}
		remember(byLong, long, i)
		remember(byOutline, outline, i)
	}
}

// outlineOf returns what near spellings always share: their first letter and their digits.
func outlineOf(text string) string {
	var outline []rune
	for i, r := range label.BareSpelling(text) {
		if i == 0 || unicode.IsDigit(r) {
			outline = append(outline, r)
		}
	}
	return string(outline)
}

// linkSimilarKeys fills in Similar. The keys come with the commonest first.
func linkSimilarKeys(keys []*Key) {
	byField := map[label.Field][]*Key{}
	for _, k := range keys {
		if k.isPeoples() {
			byField[k.Field] = append(byField[k.Field], k)
		}
	}
	for _, peers := range byField {
		names := make([]string, len(peers))
		for i, k := range peers {
			names[i] = k.Key
		}
		similarPairs(names, func(a, b int) {
			peers[a].Similar, peers[b].Similar = append(peers[a].Similar, names[b]), append(peers[b].Similar, names[a])
		})
	}
}

// similarValues puts each value with the commonest one that it is similar to. The values come with the commonest first.
func similarValues(values []Value) [][]Value {
	texts := make([]string, len(values))
	for i, v := range values {
		if v.IsWhole() {
			texts[i] = v.Value
		}
	}
	others, isPlaced := make([][]Value, len(values)), make([]bool, len(values))
	similarPairs(texts, func(common, rare int) {
		if !isPlaced[common] && !isPlaced[rare] {
			others[common], isPlaced[rare] = append(others[common], values[rare]), true
		}
	})
	groups := [][]Value{}
	for i, v := range values {
		if len(others[i]) > 0 && len(groups) < mostListed {
			groups = append(groups, append([]Value{v}, others[i]...))
		}
	}
	return groups
}
