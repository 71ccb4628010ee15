package catalog

import (
	"path"
	"regexp"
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

// generatedEnds are the ends of names that services generate, each with what stands for it in the table.
var generatedEnds = []struct {
	form        *regexp.Regexp
	placeholder string
}{
	{regexp.MustCompile(`-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`), "-{uuid}"},
	{regexp.MustCompile(`^a[0-9a-f]{31}$`), "a{uid}"},
	{regexp.MustCompile(`-[0-9a-f]{8}$`), "-{hash}"},
	{regexp.MustCompile(`-[0-9a-f]{8}-[0-9a-z]{2,4}$`), "-{hash}-{suffix}"},
}

// withPlaceholder returns a name with its generated end, if it has one, as the table writes it.
func withPlaceholder(name string) string {
	parent, last := path.Split(name)
	for _, end := range generatedEnds {
		if at := end.form.FindStringIndex(last); at != nil {
			return parent + last[:at[0]] + end.placeholder
		}
	}
	return name
}

// IsServiceMade reports whether a resource's name, or the label keys that it was made with, show that a
// Google service or Kubernetes made it for itself, as GKE does a node.
func IsServiceMade(assetType, name string, originalKeys []string) bool {
	service, _, _ := strings.Cut(assetType, "/")
	general := withPlaceholder(name)
	return slices.ContainsFunc(load().makers, func(m maker) bool {
		askedFor := m.service == service
		isNamedSo := m.names.Match(name) || general != name && m.names.Match(general)
		return !askedFor && (isNamedSo || slices.ContainsFunc(originalKeys, m.keys.Match))
	})
}
