package catalog

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agext/levenshtein"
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
// "" if its service has shut down. It is for migrating stored documents.
func FormerNames() map[string]string { return maps.Clone(formerNames()) }

// CheckType refuses an asset type that the catalog does not have, and names one that is spelled much like it.
func CheckType(name string) error {
	if _, known := Asset(name); known {
		return nil
	}
	const longest = 200
	name = name[:min(len(name), longest)]
	nearest := slices.MinFunc(AssetTypes(), func(a, b *AssetType) int {
		return levenshtein.Distance(name, a.Name, nil) - levenshtein.Distance(name, b.Name, nil)
	})
	isMisspelling := levenshtein.Distance(name, nearest.Name, nil) <= len(nearest.Name)/4
	if !isMisspelling {
		return fmt.Errorf(`%q is not an asset type of the catalog; remove it, or take a name from docs/reference/catalog.md`, name)
	}
	return fmt.Errorf("%q is not an asset type of the catalog; did you mean %q?", name, nearest.Name)
}
