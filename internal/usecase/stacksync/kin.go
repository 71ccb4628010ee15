package stacksync

import (
	"context"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// kinship is what a stack is to a state of its lineage that is found in another place.
type kinship int

const (
	// sibling is another stack, such as the other half of a split.
	sibling kinship = iota
	// predecessor is the stack that the state has moved from, and successor the one that it has moved on to.
	predecessor
	successor
)

// overlap counts a stack's claimed resources by whether a state lists them.
type overlap struct{ listed, unlisted int }

// findKin returns the stack that the request's state has moved from or to, if there is one.
func (s *Service) findKin(ctx context.Context, req Request, p *policy.Policy, st *stacks.Stack) (found *stacks.Stack, kin kinship, _ error) {
	if req.Document.Lineage == "" {
		return nil, sibling, nil
	}
	known, err := s.Stacks.WithLineage(ctx, req.Document.Lineage)
	known = inUse(known)
	if err != nil || len(known) == 0 {
		return nil, sibling, err
	}
	y := &syncer{service: s, request: req, policy: p}
	y.change.Renew = func() error { return nil }
	if st.IsSyncingAs(req.token) {
		y.change.Writer = records.NewWriter(st.Sync)
		y.change.Renew = s.renewer(ctx, st.Name, p, &y.change)
	}
	listed, err := y.groupClaims(ctx)
	if err != nil {
		return nil, sibling, err
	}
	most := -1
	for _, other := range known {
		if err := s.finishMovesOf(ctx, other.Name); err != nil {
			return nil, sibling, err
		}
		var shared overlap
		err := s.Records.Visit(ctx, records.TagClaimedBy(other.Name), func(r *records.Stored) error {
			isInState := func(c *ownership.Claim) bool { return c.Stack == other.Name && !c.Planned && !c.Dropped }
			if listed.has(r.Ref().ID) || slices.ContainsFunc(r.FormerIDs, listed.has) {
				shared.listed++
			} else if slices.ContainsFunc(r.Claims, isInState) {
				shared.unlisted++
			}
			return y.change.Renew()
		})
		if err != nil {
			return nil, sibling, err
		}
		if k := kinshipOf(other, st, req, shared); k != sibling && shared.listed > most {
			found, kin, most = other, k, shared.listed
		}
	}
	return found, kin, nil
}

// kinshipOf says what another stack of the same lineage is to the state that was found at st.
// A lineage alone proves no move: the halves of a split keep it, and Pulumi's is only a name.
func kinshipOf(other, st *stacks.Stack, req Request, shared overlap) kinship {
	doc := req.Document
	lineageIsUnique := doc.Tool != ownership.Pulumi
	// Only a source dates a state by its writing.
	isOlder := other.Location != nil && req.Written.Before(other.LastState.Time)
	switch {
	case st.Moved != nil:
		// A move back brings the whole of the newest state. Any other write goes on from the one left here.
		goesOnFromOwn := doc.Serial == st.Serial+1
		isWhole := shared.unlisted == 0 && doc.Serial >= other.Serial
		if isWhole && !isOlder && !goesOnFromOwn {
			return predecessor
		}
	case isOlder:
		isSameState := shared.listed > 0 || lineageIsUnique && len(doc.Resources) == 0
		isInUse := st.Coverage.Resources > 0 || other.WasInUseBeside(req.object)
		if isSameState && !isInUse && doc.Serial <= other.Serial {
			return successor
		}
	case doc.Serial >= other.Serial:
		if shared.listed > 0 || lineageIsUnique && shared.unlisted == 0 {
			return predecessor
		}
	}
	return sibling
}
