package topic

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
)

// maxBytes is Pub/Sub's limit on an attribute's value and on an ordering key.
const maxBytes = 1024

// attributes returns what a subscription can filter on. What is not known is left out.
func attributes(notice wire.Notice) map[string]string {
	all := map[string]string{
		"schema":   strconv.Itoa(notice.Schema),
		"id":       notice.ID,
		"type":     string(notice.Type),
		"severity": string(notice.Severity()),
		"resource": notice.Resource,
		"sequence": strconv.FormatInt(notice.Sequence, 10),
		"project":  notice.Project,
	}
	if notice.Health != nil {
		all["stack"] = notice.Health.Stack
	}
	for _, f := range notice.Findings {
		all["asset_type"] = f.AssetType
		all["stack"] = cmp.Or(all["stack"], f.Stack)
	}
	for name, value := range all {
		// A value that is cut still serves a hasPrefix filter, and the data holds the whole.
		all[name] = strings.ToValidUTF8(value[:min(len(value), maxBytes)], "")
	}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

// orderingKey is the resource or stack that the notice is about.
func orderingKey(notice wire.Notice) string {
	key := notice.Resource
	if key == "" && notice.Health != nil {
		key = notice.Health.Stack
	}
	if len(key) > maxBytes || !utf8.ValidString(key) {
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(key)))
	}
	return key
}
