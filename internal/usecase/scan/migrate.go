package scan

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Migrate implements docs.Migrator. Up to format 2, a scan could name a type by a former name. What it has
// listed so far lacks that type, so it begins again.
func (p *Progress) Migrate(doc store.Doc) error {
	var types []string
	for _, name := range p.Query.AssetTypes {
		if current, isFormer := catalog.FormerNames()[name]; isFormer {
			name = current
		}
		if name != "" && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	if !slices.Equal(types, p.Query.AssetTypes) {
		p.Query.AssetTypes, p.Listed = types, false
		p.restart(doc.Due)
	}
	return nil
}
