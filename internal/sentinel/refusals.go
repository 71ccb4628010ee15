package sentinel

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

const (
	tagRefused = "refused"
	// refusalLife ends the refusal of a type that scans no longer ask for. It outlasts a weekly scan.
	refusalLife = 8 * 24 * time.Hour
)

// Refusal is an asset type that Cloud Asset refused when a scan last asked for it.
type Refusal struct {
	AssetType string    `json:"asset_type"`
	Scope     string    `json:"scope"`
	At        time.Time `json:"at"`
}

func refusalRef(assetType string) store.Ref { return refOf(kindSettings, "refused "+assetType) }

// refusals returns the refusals that still stand, in order of type.
func (s *Sentinel) refusals(ctx context.Context) (standing []Refusal, err error) {
	err = visit(ctx, s, store.Query{Kind: kindSettings, Tag: tagRefused}, func(doc store.Doc, r *Refusal) error {
		if doc.Expires.After(s.now()) {
			standing = append(standing, *r)
		}
		return nil
	})
	slices.SortFunc(standing, func(a, b Refusal) int { return strings.Compare(a.AssetType, b.AssetType) })
	return standing, err
}

// noteRefusals leaves a scan's refused types for doctor to find, and clears those that it listed.
func (s *Sentinel) noteRefusals(ctx context.Context, sc *scanning) error {
	standing, err := s.refusals(ctx)
	if err != nil {
		return err
	}
	var writes []store.Write
	for _, r := range standing {
		if slices.Contains(sc.Query.AssetTypes, r.AssetType) {
			writes = append(writes, remove(refusalRef(r.AssetType)))
		}
	}
	index := store.Index{Tags: []string{tagRefused}, Expires: s.now().Add(refusalLife)}
	for _, name := range sc.Search.Refused {
		writes = append(writes, set(refusalRef(name), Refusal{name, sc.Query.Scope, s.now()}, index))
	}
	return s.commitAll(ctx, writes)
}
