package sentinel

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/iac"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// claims is a file's declarations, sorted into the records that they belong to.
type claims struct {
	refs      []store.Ref // in order of ID
	byID      map[string]*claim
	unmatched []iac.Unmatched
	awaited   []string // the uids that no asset has shown yet
}

type claim struct {
	key   string
	decls []ownership.Declaration
}

const (
	noCluster = "its file does not say which cluster it is in; map the stack to a cluster in the policy (stacks.NAME.cluster)"
	unseenUID = "no asset has shown its uid yet; it is matched once one does, or map the stack to a cluster in the policy"
	unseenID  = "its state gives only part of its name, and no asset has shown its ID yet; it is matched once one does"
)

// unseen reports a declaration whose uid no asset has shown.
func unseen(d ownership.Declaration) iac.Unmatched {
	if d.Object != nil {
		return iac.Unmatched{Address: d.Address, Reason: unseenUID}
	}
	return iac.Unmatched{Address: d.Address, Reason: unseenID}
}

// provisionalName is shown for a resource until an asset has shown its uid.
func provisionalName(d ownership.Declaration) string {
	if d.Object != nil {
		return "//unknown-cluster/k8s/" + d.Object.Path
	}
	return "//" + d.UID
}

// awaitedKey is the identity of a record until an asset has shown its uid.
func awaitedKey(uid string) string { return "uid:" + uid }

// nameObject gives a Kubernetes object the name that the policy's mapping implies, if it has one.
func nameObject(d *ownership.Declaration, stack string, p *policy.Policy) {
	if d.Object == nil {
		return
	}
	if cluster := p.Cluster(stack, d.Object.Provider); cluster != "" {
		d.Name = catalog.ObjectName(cluster, d.Object.Path)
	}
}

func (s *Sentinel) placeClaims(ctx context.Context, doc *iac.Document, stack string, p *policy.Policy) (*claims, error) {
	c := &claims{byID: make(map[string]*claim, len(doc.Resources))}
	ids := map[string]string{} // so that an unlinked number is asked after once
	for _, d := range doc.Resources {
		nameObject(&d, stack, p)
		var key string
		var err error
		switch {
		case d.Name != "":
			key, err = s.identityWith(ctx, d.Name, ids)
		case d.UID != "":
			if key, err = s.findObject(ctx, d.UID); key == "" {
				c.awaited, c.unmatched = append(c.awaited, d.UID), append(c.unmatched, unseen(d))
				key, d.Name = awaitedKey(d.UID), provisionalName(d)
			}
		default:
			c.unmatched = append(c.unmatched, iac.Unmatched{Address: d.Address, Reason: noCluster})
			continue
		}
		if err != nil {
			return nil, err
		}
		ref := refOf(kindRecords, key)
		if c.byID[ref.ID] == nil {
			c.byID[ref.ID], c.refs = &claim{key: key}, append(c.refs, ref)
		}
		c.byID[ref.ID].decls = append(c.byID[ref.ID].decls, d)
	}
	slices.SortFunc(c.refs, func(a, b store.Ref) int { return strings.Compare(a.ID, b.ID) })
	return c, nil
}

// watched counts the resources, without those that only an inline block with no keys describes.
func (c *claims) watched() (n int) {
	for _, claim := range c.byID {
		if slices.ContainsFunc(claim.decls, func(d ownership.Declaration) bool { return !d.IsEmptyInline() }) {
			n++
		}
	}
	return n
}

func (c *claims) has(recordID string) bool { return c.byID[recordID] != nil }

func (c *claims) digest() string {
	sum := sha256.New()
	for _, ref := range c.refs {
		sum.Write([]byte(ref.ID))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// findObject returns the identity of the resource that has shown a uid, or "".
func (s *Sentinel) findObject(ctx context.Context, uid string) (key string, err error) {
	err = visit(ctx, s, store.Query{Kind: kindRecords, Tag: tag("uid", uid)}, func(_ store.Doc, r *record) error {
		if r.Key != awaitedKey(uid) {
			key = r.Key
		}
		return nil
	})
	return key, err
}

// matchObject moves the claims that wait for a uid to the object that has it. A sync and an event
// each call it after their own commit, so at least one of them sees the other's.
func (s *Sentinel) matchObject(ctx context.Context, uid string) error {
	waiting := refOf(kindRecords, awaitedKey(uid))
	if docs, err := s.Store.Get(ctx, waiting); err != nil || docs[0].Version == 0 {
		return err
	}
	key, err := s.findObject(ctx, uid)
	if err != nil || key == "" {
		return err
	}
	return s.merge(ctx, waiting, key)
}
