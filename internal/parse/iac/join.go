package iac

import "slices"

// JoinPlans returns several plans as that of one stack. It returns the documents as they are if one is a state.
func JoinPlans(docs []*Document) []*Document {
	if len(docs) == 1 || slices.ContainsFunc(docs, func(doc *Document) bool { return !doc.Plan }) {
		return docs
	}
	all := &Document{Tool: docs[0].Tool, Plan: true, Complete: true, Time: docs[0].Time, Unsupported: map[string]int{}}
	for _, doc := range docs {
		all.Complete, all.RefreshOnly = all.Complete && doc.Complete, all.RefreshOnly || doc.RefreshOnly
		all.HasResources, all.Errored = all.HasResources || doc.HasResources, all.Errored || doc.Errored
		all.Resources, all.Outcomes = append(all.Resources, doc.Resources...), append(all.Outcomes, doc.Outcomes...)
		all.Unmatched, all.Renames = append(all.Unmatched, doc.Unmatched...), append(all.Renames, doc.Renames...)
		all.Projects = append(all.Projects, doc.Projects...)
		all.Unwatched.Add(doc.Unwatched...)
		for resourceType, n := range doc.Unsupported {
			all.Unsupported[resourceType] += n
		}
	}
	return []*Document{all}
}
