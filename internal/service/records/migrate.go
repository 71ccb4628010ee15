package records

import (
	"cmp"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Migrate implements docs.Migrator.
func (r *Stored) Migrate(doc store.Doc) error {
	r.AssetType = cmp.Or(catalog.FormerNames()[r.AssetType], r.AssetType)
	switch doc.Format {
	case 1:
		return r.migrateFormat1(doc)
	case 2:
		return r.migrateFormat2(doc)
	}
	return nil
}
