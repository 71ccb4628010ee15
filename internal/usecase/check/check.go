// Package check judges states and plans against assets, with no store and no waiting.
package check

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store/projectids"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/scan"
)

// Check collects the files to judge. Give it the states and plans in the order in which they were
// written, and the assets in any order.
type Check struct {
	policy       *policy.Policy
	now          time.Time
	files        []file
	assets       []ownership.Observation
	projectIDs   map[string]string // by number
	refusedTypes []string
	code         map[string]*stackCode // by stack

	lookingUp       sync.Mutex
	findAcceptances func(name string) []engine.Acceptance
	acceptances     map[string][]engine.Acceptance // by name
}

type file struct {
	doc            *iac.Document
	ownership.File // without declarations
}

// New returns an empty Check.
func New(p *policy.Policy, now time.Time) *Check {
	return &Check{policy: p, now: now, projectIDs: map[string]string{}, code: map[string]*stackCode{}}
}

// AddDocument adds a state or a plan of a stack.
func (c *Check) AddDocument(stack string, doc *iac.Document) {
	c.add(doc.File(stack), doc)
}

// AddBaseline adds a plan of code that is already applied, so that all it would change is drift.
func (c *Check) AddBaseline(stack string, plan *iac.Document) {
	f := plan.File(stack)
	f.Kind = ownership.Baseline
	c.add(f, plan)
}

func (c *Check) add(f ownership.File, doc *iac.Document) {
	isItsState := func(other file) bool { return other.Stack == f.Stack && !other.IsPlan() }
	f.First = !slices.ContainsFunc(c.files, isItsState)
	c.files = append(c.files, file{doc, f})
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

// AddScope adds a scope's assets, of the types that the documents added so far have, and if
// labels are required, of the default types too. It goes on without the types that Cloud Asset refuses, and returns them.
func (c *Check) AddScope(ctx context.Context, from scan.Inventory, scope string, progress func(task string, done, total int)) (refused []string, err error) {
	// Projects link the IDs of states to the numbers in assets' names.
	types := map[string]bool{catalog.ProjectType: true}
	for _, f := range c.files {
		for _, d := range f.doc.Resources {
			types[d.AssetType] = true
		}
	}
	if len(c.policy.Require) > 0 {
		for _, name := range catalog.DefaultAssetTypes() {
			types[name] = true
		}
	}
	refused, err = scan.ListAll(ctx, from, feed.Query{Scope: scope, AssetTypes: slices.Sorted(maps.Keys(types))}, func(assets []ownership.Observation) {
		c.AddAssets(assets)
		progress("listing "+scope, len(c.assets), 0)
	})
	c.refusedTypes = append(c.refusedTypes, refused...)
	return refused, err
}

// LinkProjects looks up the project numbers in the assets' names that no file has linked to an ID.
func (c *Check) LinkProjects(ctx context.Context, resolver projectids.Resolver) error {
	asked := map[string]bool{}
	for _, o := range c.assets {
		number := catalog.Project(o.Name)
		unlinked := catalog.IsProjectNumber(number) && c.projectIDs[number] == ""
		if !unlinked || asked[number] {
			continue
		}
		asked[number] = true
		if alias, err := resolver.Lookup(ctx, number); err == nil {
			c.link(alias)
		} else if !errors.Is(err, feed.ErrDenied) {
			return err
		}
	}
	return nil
}

func (c *Check) link(alias ownership.ProjectAlias) {
	if catalog.IsProjectNumber(alias.Number) && !catalog.IsProjectNumber(alias.ID) {
		c.projectIDs[alias.Number] = alias.ID
	}
}
