package iac

import (
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// Locator finds the cloud resources that a stack's declarations describe.
type Locator struct {
	Stack  string
	Policy *policy.Policy
	// IdentityOf returns the identity of the resource that has a name.
	IdentityOf func(name string) (string, error)
	// ByUID has the identities of the resources whose uid is known.
	ByUID map[string]string
}

// Name completes the name of a Kubernetes object whose cluster the policy gives.
func (l Locator) Name(d *ownership.Declaration) {
	if d.Object == nil {
		return
	}
	if cluster := l.Policy.Cluster(l.Stack, d.Object.Provider); cluster != "" {
		d.Name = catalog.ObjectName(cluster, d.Object.Path)
	}
}

// Locate names a declaration, and returns the identity of its resource. That is empty if neither
// the name nor the uid tells it, and Unplaced then says why.
func (l Locator) Locate(d *ownership.Declaration) (identity string, _ error) {
	l.Name(d)
	if d.Name == "" {
		return l.ByUID[d.UID], nil
	}
	return l.IdentityOf(d.Name)
}

// Unplaced says why a declaration that has no name matches no asset.
func Unplaced(d ownership.Declaration) Unmatched {
	switch {
	case d.UID == "":
		return Unmatched{d.Address, "its file does not say which cluster it is in; map the stack to a cluster in the policy (stacks.NAME.cluster)"}
	case d.Object != nil:
		return Unmatched{d.Address, "no asset has shown its uid yet; it is matched once one does, or map the stack to a cluster in the policy"}
	}
	return Unmatched{d.Address, "its state gives only part of its name, and no asset has shown its ID yet; it is matched once one does"}
}
