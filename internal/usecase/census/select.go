package census

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// Records visits each resource's record, with the conditions under which to judge it.
type Records func(do func(*engine.Record, engine.Conditions) error) error

// Take returns the census of what a matcher selects. Without a field, that is of the resources' own labels.
func Take(records Records, m policy.Matcher) (*Census, error) {
	s := newSelection(m)
	result, err := Count(func(counter *Counter) error {
		return records(func(r *engine.Record, c engine.Conditions) error { return s.count(counter, r, c) })
	})
	if err != nil {
		return nil, err
	}
	// Only now, so that a key still names the similar ones that were not asked for.
	result.Keys = slices.DeleteFunc(result.Keys, func(k *Key) bool { return len(m.Key) > 0 && !m.Key.Match(k.Key) })
	return result, nil
}

// selection is a matcher in parts. Only those of resources and maps change what coverage is a share of.
type selection struct{ resources, maps, keys policy.Matcher }

func newSelection(m policy.Matcher) selection {
	s := selection{
		resources: policy.Matcher{Stack: m.Stack, Project: m.Project, Folder: m.Folder, AssetType: m.AssetType, Resource: m.Resource, Labels: m.Labels},
		maps:      policy.Matcher{Field: m.Field},
		keys:      policy.Matcher{Owner: m.Owner, Kind: m.Kind, Severity: m.Severity},
	}
	if len(m.Field) == 0 {
		s.maps.Field = label.Patterns{label.Pattern(label.FieldLabels)}
	}
	return s
}

func (s selection) count(counter *Counter, r *engine.Record, c engine.Conditions) error {
	if !s.hasResource(r, c) {
		return nil
	}
	resource, exists := estate.Describe(r, c)
	if !exists {
		return nil
	}
	if r.Live == nil || len(r.Live.Maps) == 0 {
		counter.addUnknown(resource)
		return nil
	}
	var fields []label.Field
	for field := range r.Live.Maps {
		if s.hasMap(field) {
			fields = append(fields, field)
		}
	}
	if len(fields) == 0 {
		if s.hasMap(label.FieldLabels) {
			counter.addUnknown(resource)
		}
		return nil
	}
	resource.Keys = slices.DeleteFunc(resource.Keys, func(v engine.Verdict) bool {
		_, isSelected := c.Select(r, v, s.keys)
		return !isSelected
	})
	return counter.add(resource, fields)
}

func (s selection) hasResource(r *engine.Record, c engine.Conditions) bool {
	asOf := func(stack string) bool {
		return s.resources.Matches(c.Subject(r, engine.Verdict{Stack: c.Policy.Alias(stack)}))
	}
	return asOf("") || slices.ContainsFunc(r.Stacks(), asOf)
}

func (s selection) hasMap(field label.Field) bool {
	return s.maps.Matches(policy.Subject{Ref: label.Ref{Field: field}})
}
