package catalog

import (
	"cmp"
	"maps"
	"sync"
	"time"
)

// listed holds the types that Cloud Asset has, with how far each may trail the cloud. The delay is
// zero where Google gives no figure.
var listed = sync.OnceValue(func() map[string]time.Duration {
	delays := map[string]time.Duration{"7h": 7 * time.Hour, "7d": 7 * 24 * time.Hour}
	types := map[string]time.Duration{}
	for row := range rows("listed-asset-types.tsv") {
		types[row[0]] = delays[row[1]]
	}
	return types
})

// IsListed reports whether Cloud Asset has a type of that name. It refuses a whole request that
// names any other.
func IsListed(assetType string) bool {
	_, ok := listed()[assetType]
	return ok
}

var formerNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for row := range rows("former-names.tsv") {
		names[row[0]] = row[1]
	}
	return names
})

// FormerNames maps each asset type name that is no longer in the catalog to its current name, or to
// "" if its service has shut down.
func FormerNames() map[string]string { return maps.Clone(formerNames()) }

// CurrentName corrects a former asset type name, and returns any other as it is.
func CurrentName(assetType string) string { return cmp.Or(formerNames()[assetType], assetType) }

// IsRetired reports whether the type's service has shut down. Such a type must not be requested.
func IsRetired(assetType string) bool {
	current, former := formerNames()[assetType]
	return former && current == ""
}
