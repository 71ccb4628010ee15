package catalog

import (
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// maker is how to recognise the resources that one service makes for itself.
type maker struct {
	service     string
	keys, names label.Patterns
}

func readMakers() (makers []maker) {
	for row := range rows("service-made.tsv") {
		makers = append(makers, maker{row[0], patterns(row[1]), patterns(row[2])})
	}
	return makers
}

// IsServiceMade reports whether a resource's name or labels show that a Google service made it for
// itself, as GKE does a node.
func IsServiceMade(assetType, name string, labels label.Labels) bool {
	service, _, _ := strings.Cut(assetType, "/")
	return slices.ContainsFunc(load().makers, func(m maker) bool {
		askedFor := m.service == service
		if askedFor {
			return false
		}
		for key := range labels {
			if m.keys.Match(key) {
				return true
			}
		}
		return m.names.Match(name)
	})
}

// HasLabels reports whether a resource of the type has labels of its own.
func (t *AssetType) HasLabels() bool {
	return slices.ContainsFunc(t.Maps, func(m AssetMap) bool { return m.Field == label.FieldLabels })
}
