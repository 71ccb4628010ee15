package iac

import (
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// NameObject gives a Kubernetes object the name that the policy's mapping implies, if it has one.
func NameObject(d *ownership.Declaration, stack string, p *policy.Policy) {
	if d.Object == nil {
		return
	}
	if cluster := p.Cluster(stack, d.Object.Provider); cluster != "" {
		d.Name = catalog.ObjectName(cluster, d.Object.Path)
	}
}

// NoCluster reports a Kubernetes object that neither a uid nor the policy places.
func NoCluster(d ownership.Declaration) Unmatched {
	return Unmatched{d.Address, "its file does not say which cluster it is in; map the stack to a cluster in the policy (stacks.NAME.cluster)"}
}

// UnseenUID reports a declaration whose uid no asset has shown.
func UnseenUID(d ownership.Declaration) Unmatched {
	if d.Object != nil {
		return Unmatched{d.Address, "no asset has shown its uid yet; it is matched once one does, or map the stack to a cluster in the policy"}
	}
	return Unmatched{d.Address, "its state gives only part of its name, and no asset has shown its ID yet; it is matched once one does"}
}
