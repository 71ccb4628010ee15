package stacksync

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/iac"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/records"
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
	var uids []string
	for _, d := range declarations {
		if iac.NameObject(&d, y.request.Stack, y.policy); d.Name == "" && d.UID != "" {
			uids = append(uids, d.UID)
		}
	}
	keyOfUID, err := y.service.Records.FindByUIDs(ctx, uids, y.change.Renew)
	if err != nil {
		return nil, err
	}

	c := &claims{byID: make(map[string]*claim, len(declarations))}
	for _, d := range declarations {
		iac.NameObject(&d, y.request.Stack, y.policy)
		var key string
		switch {
		case d.Name != "":
			key, err = identities.Of(ctx, d.Name)
		case d.UID != "":
			if key = keyOfUID[d.UID]; key == "" {
				c.unseenUIDs, c.unmatched = append(c.unseenUIDs, d.UID), append(c.unmatched, iac.UnseenUID(d))
				key, d.Name = records.UnmatchedKey(d.UID), provisionalName(d)
			}
		default:
			c.unmatched = append(c.unmatched, iac.NoCluster(d))
			continue
		}
		if err != nil {
			return nil, err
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
