package sentinel

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/estate"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/iac"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

// Check judges states and plans against assets, with no store and no waiting. Give it the files in
// the order in which they were written, and the assets in any order.
type Check struct {
	Policy *policy.Policy
	Now    time.Time

	sources []source
	assets  []ownership.Observation
	ids     map[string]string // project IDs by number
}

type source struct {
	doc      *iac.Document
	evidence ownership.Evidence
}

// subject is everything that the files say of one cloud resource.
type subject struct {
	says   []statement
	assets []*ownership.Observation
}

type statement struct {
	source int
	decl   *ownership.Declaration
}

// AddDocument adds a state or a plan of a stack.
func (c *Check) AddDocument(stack string, doc *iac.Document, ignores ownership.Ignores) {
	first := !slices.ContainsFunc(c.sources, func(s source) bool { return s.evidence.Stack == stack && !s.doc.Plan })
	c.sources = append(c.sources, source{doc, ownership.Evidence{Stack: stack, Tool: doc.Tool, Now: c.Now, First: first, Ignores: ignores}})
	for _, alias := range doc.Projects {
		c.link(alias)
	}
}

// AddAssets adds what the cloud showed. It keeps the slice.
func (c *Check) AddAssets(assets []ownership.Observation) {
	for _, o := range assets {
		if o.Project != nil {
			c.link(*o.Project)
		}
	}
	if c.assets == nil {
		c.assets = assets
	} else {
		c.assets = append(c.assets, assets...)
	}
}

// AddScope adds a scope's assets, of the types that the documents added so far have. It goes
// on without the types that Cloud Asset refuses, and returns them.
func (c *Check) AddScope(ctx context.Context, from Inventory, scope string, progress func(task string, done, total int)) (refused []string, err error) {
	// Projects link the IDs of states to the numbers in assets' names.
	types := map[string]bool{catalog.ProjectType: true}
	for _, src := range c.sources {
		for _, d := range src.doc.Resources {
			types[d.AssetType] = true
		}
	}
	var search typeSearch
	for q := (feed.Query{Scope: scope, AssetTypes: slices.Sorted(maps.Keys(types))}); ; {
		page, err := search.next(ctx, from, &q)
		if err != nil {
			return nil, err
		} else if page == nil {
			continue
		}
		c.AddAssets(page.Assets)
		if progress("listing "+scope, len(c.assets), 0); page.Next == "" {
			return search.Refused, nil
		}
		q.PageToken, q.ReadTime = page.Next, cmp.Or(q.ReadTime, page.ReadTime)
	}
}

func (c *Check) link(alias ownership.ProjectAlias) {
	if c.ids == nil {
		c.ids = map[string]string{}
	}
	if catalog.IsProjectNumber(alias.Number) && !catalog.IsProjectNumber(alias.ID) {
		c.ids[alias.Number] = alias.ID
	}
}

// LinkProjects looks up the project numbers in the assets' names that no file has linked to an ID.
func (c *Check) LinkProjects(ctx context.Context, projects Projects) error {
	asked := map[string]bool{}
	for _, o := range c.assets {
		if number := catalog.Project(o.Name); catalog.IsProjectNumber(number) && c.ids[number] == "" && !asked[number] {
			asked[number] = true
			if alias, err := projects.Lookup(ctx, number); err == nil {
				c.link(alias)
			} else if !errors.Is(err, feed.ErrDenied) {
				return err
			}
		}
	}
	return nil
}

func (c *Check) identity(name string) string {
	return catalog.Identity(name, c.ids[catalog.Project(name)])
}

// CheckResult is the outcome of a Check.
type CheckResult struct {
	Status
	// Checked counts the resources that both a file and an asset have.
	Checked     int             `json:"checked"`
	Unmatched   []iac.Unmatched `json:"unmatched,omitempty"`
	Unsupported map[string]int  `json:"unsupported,omitempty"`
	Unwatched   iac.Unwatched   `json:"unwatched,omitempty"`
	// Unjudged counts, by asset type, the maps that read as empty at a path that nothing confirms.
	Unjudged iac.Unwatched `json:"unjudged,omitempty"`
	Renames  []iac.Rename  `json:"renames,omitempty"`
	// Estate is set if it was asked for.
	Estate *estate.Estate `json:"-"`
}

// CheckOptions says how much a result holds.
type CheckOptions struct {
	All    bool // pending findings too
	Estate bool
}

// Run judges one resource at a time, so that no more than one record is ever in memory.
func (c *Check) Run(o CheckOptions) *CheckResult {
	result := &CheckResult{Status: Status{Findings: []engine.View{}}, Unsupported: map[string]int{}}
	e := &estate.Estate{Time: c.Now}
	subjects := c.subjects(result, e)
	for _, sub := range subjects {
		if len(sub.says) == 0 && !o.Estate {
			continue
		}
		r := c.record(sub)
		conditions := engine.Conditions{Now: c.Now, Policy: c.Policy, Settle: true, ProjectID: c.ids[r.ProjectNumber()]}
		for _, field := range engine.Judge(r, conditions).Unjudged {
			result.Unjudged.Add(iac.UnwatchedMap{Type: r.AssetType, Map: string(field), Resources: 1})
		}
		result.add(r, o.All)
		switch {
		case len(r.Claims) == 0:
		case r.Live != nil:
			result.Checked++
		case !r.Claims[0].Planned:
			result.Unmatched = append(result.Unmatched, iac.Unmatched{Address: r.Claims[0].Address, Reason: "no asset is named " + r.Name})
		}
		if o.Estate {
			if shown, ok := picture(r, conditions); ok {
				e.Resources = append(e.Resources, shown)
			}
		}
	}
	result.sort()
	slices.SortFunc(result.Unmatched, func(a, b iac.Unmatched) int { return strings.Compare(a.Address+a.Reason, b.Address+b.Reason) })
	result.Unmatched = slices.Compact(result.Unmatched)
	if o.Estate {
		sortResources(e.Resources)
		result.Estate = e
	}
	return result
}

// subjects sorts the declarations and assets by resource, and reports what cannot be placed. The
// files' own order is the order in memory, and so the quickest to go through.
func (c *Check) subjects(result *CheckResult, e *estate.Estate) (inOrder []*subject) {
	subjects, byUID := make(map[string]*subject, len(c.assets)), map[string]string{}
	about := func(name string) *subject {
		key := c.identity(name)
		if subjects[key] == nil {
			subjects[key] = &subject{}
			inOrder = append(inOrder, subjects[key])
		}
		return subjects[key]
	}
	for i := range c.assets {
		o := &c.assets[i]
		sub := about(o.Name)
		if sub.assets = append(sub.assets, o); o.UID != "" {
			byUID[o.UID] = o.Name
		}
	}
	for _, o := range c.assets {
		for i := range o.Embedded {
			sub := about(o.Embedded[i].Name)
			sub.assets = append(sub.assets, &o.Embedded[i])
		}
	}
	stacks := map[string]estate.Stack{}
	for i, src := range c.sources {
		st := estate.Stack{
			Name: c.Policy.Alias(src.evidence.Stack), Synced: c.Now,
			Unsupported: src.doc.Unsupported, Unwatched: src.doc.Unwatched, Unmatched: slices.Clip(src.doc.Unmatched),
		}
		for j := range src.doc.Resources {
			d := &src.doc.Resources[j]
			if nameObject(d, src.evidence.Stack, c.Policy); d.Name == "" {
				d.Name = byUID[d.UID]
			}
			switch {
			case d.Name == "" && d.Object != nil:
				st.Unmatched = append(st.Unmatched, iac.Unmatched{Address: d.Address, Reason: noCluster})
			case d.Name == "":
				st.Unmatched = append(st.Unmatched, unseen(*d))
			default:
				sub := about(d.Name)
				if sub.says = append(sub.says, statement{i, d}); !d.IsEmptyInline() {
					st.Resources++
				}
			}
		}
		st.UnmatchedCount = len(st.Unmatched)
		stacks[st.Name], result.Renames = st, append(result.Renames, src.doc.Renames...)
	}
	for _, name := range slices.Sorted(maps.Keys(stacks)) {
		e.Stacks, result.Unmatched = append(e.Stacks, stacks[name]), append(result.Unmatched, stacks[name].Unmatched...)
		result.Unwatched.Add(stacks[name].Unwatched...)
		for kind, n := range stacks[name].Unsupported {
			result.Unsupported[kind] += n
		}
	}
	return inOrder
}

// record plays the files, and then the assets, into a new record.
func (c *Check) record(sub *subject) *engine.Record {
	r := &engine.Record{}
	for i, src := range c.sources {
		var decls []ownership.Declaration
		for _, said := range sub.says {
			if said.source == i {
				decls = append(decls, *said.decl)
			}
		}
		switch {
		case len(decls)+len(r.Claims) == 0:
		case !src.doc.Plan:
			r.Declare(decls, src.evidence)
		case len(decls) > 0 || src.doc.Complete:
			r.Propose(decls, src.evidence)
		}
	}
	for _, o := range sub.assets {
		r.Observe(*o, c.Now)
	}
	return r
}
