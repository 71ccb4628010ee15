package stacksync

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// claims is a file's declarations, sorted into the records that they belong to.
type claims struct {
	refs       []store.Ref // in order of ID
	byID       map[string]*claim
	unmatched  []iac.Unmatched
	unseenUIDs []string // that no asset has shown yet
}

type claim struct {
	key   string
	decls []ownership.Declaration
}

func (y *syncer) groupClaims(ctx context.Context) (*claims, error) {
	declarations, identities := y.request.Document.Resources, y.service.Records.Identities()
	locator := iac.Locator{Stack: y.request.Stack, Policy: y.policy, IdentityOf: func(name string) (string, error) { return identities.Of(ctx, name) }}
	var uids []string
	for _, d := range declarations {
		locator.Name(&d)
		if d.Name == "" && d.UID != "" {
			uids = append(uids, d.UID)
		}
	}
	var err error
	locator.ByUID, err = y.service.Records.FindByUIDs(ctx, uids, y.change.Renew)
	if err != nil {
		return nil, err
	}

	c := &claims{byID: make(map[string]*claim, len(declarations))}
	for _, d := range declarations {
		key, err := locator.Locate(&d)
		if err != nil {
			return nil, err
		}
		if key == "" {
			c.unmatched = append(c.unmatched, iac.Unplaced(d))
			if d.UID == "" {
				continue
			}
			// Its claim waits in a record of its own, until an asset shows the uid.
			c.unseenUIDs = append(c.unseenUIDs, d.UID)
			key, d.Name = records.UnmatchedKey(d.UID), provisionalName(d)
		}
		ref := records.Ref(key)
		if c.byID[ref.ID] == nil {
			c.byID[ref.ID], c.refs = &claim{key: key}, append(c.refs, ref)
		}
		c.byID[ref.ID].decls = append(c.byID[ref.ID].decls, d)
	}
	slices.SortFunc(c.refs, func(a, b store.Ref) int { return strings.Compare(a.ID, b.ID) })
	return c, nil
}

// provisionalName is shown for a resource until an asset has shown its uid.
func provisionalName(d ownership.Declaration) string {
	if d.Object != nil {
		return "//unknown-cluster/k8s/" + d.Object.Path
	}
	return "//" + d.UID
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
