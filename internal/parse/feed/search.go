package feed

import (
	"fmt"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// searchResult is what SearchAllResources gives in place of an asset's ancestors and resource.
type searchResult struct {
	known bool // the object was among a page's results

	Labels       wholeValue `json:"labels"`
	Project      string     `json:"project"`
	Folders      []string   `json:"folders"`
	Organization string     `json:"organization"`
	Parent       string     `json:"parentFullResourceName,case:ignore"`
}

// isSearchResult tells a result that has no labels from an asset that was listed without its data.
func (s *searchResult) isSearchResult() bool {
	return s.known || s.Labels.Exists() || s.Project != "" || s.Parent != ""
}

// observation leaves every map but the resource's own labels unknown.
func (s *searchResult) observation(a asset) (ownership.Observation, error) {
	a.Ancestors = slices.Concat([]string{s.Project}, s.Folders, []string{s.Organization})
	a.Ancestors = slices.DeleteFunc(a.Ancestors, func(name string) bool { return name == "" })
	o, err := temporalAsset{Asset: &a}.observation()
	if err != nil {
		return o, err
	}
	labels, ok := labelsOf(s.Labels.Node)
	if !ok {
		return o, fmt.Errorf("asset %s: labels is not a map of strings", a.Name)
	}
	t, _ := catalog.Asset(a.Type)
	if slices.ContainsFunc(t.Maps, func(m catalog.AssetMap) bool { return m.Field == label.FieldLabels }) {
		o.Maps = map[label.Field]label.Labels{label.FieldLabels: labels}
		if t.SchemaConfirms("") {
			o.Confirmed = []label.Field{label.FieldLabels}
		}
	}
	return o, nil
}
