package remedy

import (
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Edit is what to make of one key. An absent Want removes it.
type Edit struct {
	label.Ref
	Want label.Slot
}

// Gcloud returns the command that makes one key as expected and leaves the others alone. It reports
// false when gcloud has no such command, or the expected value is not known in full.
func Gcloud(resource, assetType string, field label.Field, key string, expected label.Slot) (string, bool) {
	return gcloud(resource, assetType, []Edit{{label.Ref{Field: field, Key: key}, expected}})
}

// gcloud returns the one command that makes all of the edits, if there is one.
func gcloud(resource, assetType string, edits []Edit) (string, bool) {
	k, parts := lookUp(resource, assetType)
	items := map[string][]string{} // by flag
	for _, e := range edits {
		validKey := e.Key != "" && !strings.Contains(e.Key, "=")
		editable := slices.Contains(k.edits, e.Field) && validKey
		if !editable || !e.Want.Value.Whole() {
			return "", false
		}
		flag, item := "--remove-"+string(e.Field), e.Key
		if e.Want.Present {
			flag, item = "--update-"+string(e.Field), e.Key+"="+e.Want.Value.String()
		}
		items[flag] = append(items[flag], item)
	}
	if field := string(k.oneFlag); items["--remove-"+field] != nil && items["--update-"+field] != nil {
		return "", false
	}
	words := []string{"gcloud"}
	for word := range strings.FieldsSeq(k.gcloud) {
		words = append(words, parts.fill(word, verbatim))
	}
	command := shellescape.QuoteCommand(words)
	for _, flag := range slices.Backward(slices.Sorted(maps.Keys(items))) {
		list, ok := gcloudList(items[flag])
		if !ok {
			return "", false
		}
		command += " " + flag + "=" + shellescape.Quote(list)
	}
	return command, true
}

func verbatim(text string) string { return text }

// gcloudList keeps gcloud from splitting an item at its commas, by naming another delimiter.
// See "gcloud topic escaping".
func gcloudList(items []string) (string, bool) {
	all := strings.Join(items, "")
	if !strings.Contains(all, ",") && !strings.HasPrefix(all, "^") {
		return strings.Join(items, ","), true
	}
	for _, delimiter := range strings.Split(":;@#~%|+", "") {
		if !strings.Contains(all, delimiter) {
			return "^" + delimiter + "^" + strings.Join(items, delimiter), true
		}
	}
	return "", false
}
