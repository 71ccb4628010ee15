package records

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// TagOpen marks the records that have any finding.
const TagOpen = "open"

// TagCrowded marks the records that have no room for some of their findings.
const TagCrowded = "crowded"

// TagStaleCodeOf marks the records of which a stack's code, as it was last read, is out of date.
func TagStaleCodeOf(stack string) string { return docs.Tag("stale", stack) }

// TagClaimedBy marks the records that a stack claims.
func TagClaimedBy(stack string) string { return docs.Tag("stack", stack) }

// TagUnsettledBy marks the records that a stack's full plan or apply would settle by omitting them: those
// with an unapplied plan, and those that its state has dropped.
func TagUnsettledBy(stack string) string { return docs.Tag("planned", stack) }

// TagInScope marks the records in a project, a folder or an organization.
func TagInScope(scope string) string { return docs.Tag("in", scope) }

// tagPendingOn marks the records to judge again when more is known of a stack's runs.
func tagPendingOn(stack string) string { return docs.Tag("pending", stack) }

// tags lists each way in which the record can be found without reading all records.
func (r *Stored) tags() []string {
	var tags []string
	add := func(attribute, value string) {
		if value != "" {
			tags = append(tags, docs.Tag(attribute, value))
		}
	}
	if len(r.Findings)+len(r.Pending) > 0 {
		tags = append(tags, TagOpen)
	}
	if r.LeftOut > 0 {
		tags = append(tags, TagCrowded)
	}
	add("name", catalog.ShortName(r.Name))
	add("handle", catalog.Identity(r.Handle, catalog.Project(r.Key)))
	if project := catalog.Project(r.Key); catalog.IsProjectNumber(project) {
		add("number", project)
	} else if project != "" {
		tags = append(tags, TagInScope("projects/"+project))
	}
	add("uid", r.UID)
	for _, ancestor := range r.Ancestors {
		tags = append(tags, TagInScope(ancestor))
	}
	for _, stack := range r.Released {
		tags = append(tags, TagUnsettledBy(stack))
	}
	for _, stack := range r.StacksAwaited() {
		tags = append(tags, tagPendingOn(stack))
	}
	awaitsNewsOfRun := slices.ContainsFunc(r.Findings, func(f engine.Finding) bool { return f.Guess == engine.MadeByProvider })
	for _, c := range r.Claims {
		add("name", c.Address)
		add("uid", c.UID)
		tags = append(tags, TagClaimedBy(c.Stack))
		if len(r.Pending) > 0 || awaitsNewsOfRun {
			tags = append(tags, tagPendingOn(c.Stack))
		}
		if c.HasStaleCode() {
			tags = append(tags, TagStaleCodeOf(c.Stack))
		}
		if c.Dropped || !c.PlanExpires.IsZero() {
			tags = append(tags, TagUnsettledBy(c.Stack))
		}
	}
	return distinct(tags)
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
