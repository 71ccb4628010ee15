package remedy

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// Gcloud returns the command that makes one key as expected and leaves the others alone. It reports
// false when gcloud has no such command, or the expected value is not known in full.
func Gcloud(resource, assetType string, field ownership.Field, key string, expected ownership.Slot) (string, bool) {
	k, parts := lookUp(resource, assetType)
	validKey := key != "" && !strings.Contains(key, "=")
	editable := slices.Contains(k.edits, field) && validKey
	if !editable || !expected.Value.Whole() {
		return "", false
	}
	flag, item := "--remove-", key
	if expected.Present {
		flag, item = "--update-", key+"="+expected.Value.String()
	}
	list, ok := listOfOne(item)
	if !ok {
		return "", false
	}
	words := []string{"gcloud"}
	for word := range strings.FieldsSeq(k.gcloud) {
		words = append(words, parts.fill(word, verbatim))
	}
	return shellescape.QuoteCommand(words) + " " + flag + string(field) + "=" + shellescape.Quote(list), true
}

func verbatim(text string) string { return text }

// listOfOne keeps gcloud from splitting an item at its commas, by naming another delimiter.
// See "gcloud topic escaping".
func listOfOne(item string) (string, bool) {
	if !strings.Contains(item, ",") && !strings.HasPrefix(item, "^") {
		return item, true
	}
	for _, delimiter := range ":;@#~%|+" {
		if !strings.ContainsRune(item, delimiter) {
			return "^" + string(delimiter) + "^" + item, true
		}
	}
	return "", false
}
