package census

import (
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/sorter"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
)

// Assets collects files of assets. They may show a resource several times and in any order, so they
// are sorted in a temporary file, and never held in memory.
type Assets struct {
	sorted      *sorter.Sorter[ownership.Observation]
	selection   selection
	projectIDs  map[string]string // by number
	unsupported map[string]int
}

// OfAssets calls read, which reads the files, and returns the census of what a matcher selects in them.
func OfAssets(read func(*Assets) error, m policy.Matcher, p *policy.Policy, now time.Time) (result *Census, err error) {
	a := &Assets{selection: newSelection(m), projectIDs: map[string]string{}, unsupported: map[string]int{}}
	err = sorter.Sort(
		func(s *sorter.Sorter[ownership.Observation]) error {
			a.sorted = s
			return read(a)
		},
		func(observations stream.Each[ownership.Observation]) (err error) {
			result, err = Take(a.records(observations, engine.Conditions{Now: now, Policy: p, Settle: true}), m)
			return err
		},
	)
	if err != nil {
		return nil, err
	}
	result.Unsupported = a.unsupported
	return result, nil
}

// Read adds a file of any kind that feed.Assets takes.
func (a *Assets) Read(file io.Reader) error {
	for o, err := range feed.Assets(file) {
		switch {
		case errors.Is(err, feed.ErrUnsupported):
			a.unsupported[o.AssetType]++
		case err != nil:
			return err
		default:
			if err := stream.Of(append([]ownership.Observation{o}, o.Embedded...)...)(a.add); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *Assets) add(o ownership.Observation) error {
	if o.Project != nil && catalog.IsProjectNumber(o.Project.Number) {
		a.projectIDs[o.Project.Number] = o.Project.ID
	}
	// Annotations can be large, and can hold a Secret's data. Matchers need the labels.
	isUnwanted := func(field label.Field, _ label.Labels) bool {
		return field != label.FieldLabels && !a.selection.hasMap(field)
	}
	maps.DeleteFunc(o.Maps, isUnwanted)
	maps.DeleteFunc(o.Prior, isUnwanted)
	o.Embedded = nil
	return a.sorted.Add(nameInAnyProject(o), o)
}

// nameInAnyProject leaves out the project, since the asset that links its ID and number may come last.
func nameInAnyProject(o ownership.Observation) string { return catalog.Identity(o.Name, "-") }

// records reads the sorted observations into one record for each resource.
func (a *Assets) records(observations stream.Each[ownership.Observation], c engine.Conditions) Records {
	return func(do func(*engine.Record, engine.Conditions) error) error {
		name, namesakes := "", map[string]*engine.Record{}
		endName := func() error {
			defer clear(namesakes)
			return stream.Of(slices.Collect(maps.Values(namesakes))...)(func(r *engine.Record) error {
				c.ProjectID = a.projectIDs[r.ProjectNumber()]
				return do(r, c)
			})
		}
		err := observations(func(o ownership.Observation) error {
			if nameInAnyProject(o) != name {
				if err := endName(); err != nil {
					return err
				}
				name = nameInAnyProject(o)
			}
			identity := catalog.Identity(o.Name, a.projectIDs[catalog.Project(o.Name)])
			if namesakes[identity] == nil {
				namesakes[identity] = &engine.Record{}
			}
			namesakes[identity].Observe(o, c.Now)
			return nil
		})
		if err != nil {
			return err
		}
		return endName()
	}
}
