package outbox

import (
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// Destinations names the two default destinations, and then those of the policy.
func Destinations(p *policy.Policy) []string {
	return append([]string{policy.NoticeTopic, policy.DefaultSlack}, slices.Sorted(maps.Keys(p.Destinations))...)
}

func isDefault(destination string) bool {
	return destination == policy.NoticeTopic || destination == policy.DefaultSlack
}

func (o *Outbox) endpoint(name string, p *policy.Policy) (Endpoint, error) {
	if o.Endpoints == nil {
		return Endpoint{}, &alert.Failure{Cause: "this process has no destinations", Permanent: true}
	}
	return o.Endpoints.Endpoint(name, p.Destinations[name])
}

func (o *Outbox) hasEndpoint(name string, p *policy.Policy) bool {
	_, err := o.endpoint(name, p)
	return err == nil
}

// isUnused reports whether a destination is a default one that the deployment has not configured. Only
// a server that has the other default destination can be sure of that.
func (o *Outbox) isUnused(destination string, p *policy.Policy) bool {
	mayBeUnused := o.IsServer && isDefault(destination)
	if !mayBeUnused || o.hasEndpoint(destination, p) {
		return false
	}
	return o.hasEndpoint(policy.NoticeTopic, p) || o.hasEndpoint(policy.DefaultSlack, p)
}

// Unused lists the default destinations that the deployment does not use.
func (o *Outbox) Unused(p *policy.Policy) []string {
	return slices.DeleteFunc(Destinations(p), func(name string) bool { return !o.isUnused(name, p) })
}

// eachDestination works on all destinations at once, so that one which hangs delays no other.
func (o *Outbox) eachDestination(names []string, do func(name string) error) error {
	if o.Workers == 1 {
		return parallel.Each(1, names, do)
	}
	return parallel.Each(len(names), names, do)
}
