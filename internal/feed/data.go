package feed

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Paths in resource.data, other than the catalog's.
const (
	pathName          = "name"
	pathUID           = "metadata.uid"
	pathProjectID     = "projectId"
	pathProjectNumber = "projectNumber"
)

// These limits keep a small message from taking much memory once it is decoded.
const maxMapBytes, maxElements = 8 << 20, 10_000

var errTooLarge = fmt.Errorf("a map or list in the asset is over the limit of %d MiB or %d elements, which is more than any real one has",
	maxMapBytes>>20, maxElements)

// pathTree is a set of dotted paths, in which "[]" stands for each element of a list. A leaf has
// its whole path; any other node has children.
type pathTree struct {
	path     string
	children map[string]*pathTree
	isList   bool
}

func (t *pathTree) add(path string) {
	for step := range strings.SplitSeq(path, ".") {
		name, isList := strings.CutSuffix(step, "[]")
		if t.children[name] == nil {
			t.children[name] = &pathTree{children: map[string]*pathTree{}}
		}
		if t = t.children[name]; isList {
			t.path, _, t.isList = strings.Cut(path, "[]")
		}
	}
	t.path = path
}

// wantedPaths has the paths of all types at once, so that resource.data can be read in one pass
// even when the asset's type comes after it.
var wantedPaths = sync.OnceValue(func() *pathTree {
	root := &pathTree{children: map[string]*pathTree{}}
	for _, path := range []string{pathName, pathUID, pathProjectID, pathProjectNumber} {
		root.add(path)
	}
	for _, t := range catalog.AssetTypes() {
		for _, m := range t.Maps {
			for _, path := range m.Paths {
				root.add(path)
			}
		}
		for _, e := range t.Embedded {
			root.add(e.List + "[]." + pathName)
			for _, m := range e.Asset.Maps {
				root.add(e.List + "[]." + m.Paths[0])
			}
		}
	}
	return root
})

// resourceData is what is kept of resource.data.
type resourceData struct {
	// values has the value at each wanted path that is there and not null. It is nil when the asset has no data.
	values map[string]jsontext.Value
	// lists has the same for each element of the wanted lists, under the paths of the whole data.
	lists map[string][]resourceData
}

func (d *resourceData) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '{':
		*d = resourceData{values: map[string]jsontext.Value{}}
		return d.collectMembers(dec, wantedPaths())
	case 'n', 0: // Skipping reports why there is no token.
		return dec.SkipValue()
	default:
		return errors.New("not an object")
	}
}

// collect reads one value, keeping what it has at the paths of tree.
func (d *resourceData) collect(dec *jsontext.Decoder, tree *pathTree) error {
	switch {
	case tree == nil:
	case tree.isList && dec.PeekKind() == '[':
		return d.collectElements(dec, tree)
	case len(tree.children) == 0:
		value, err := dec.ReadValue()
		if len(value) > maxMapBytes {
			return errTooLarge
		}
		if err == nil && value.Kind() != 'n' {
			d.values[tree.path] = value.Clone()
		}
		return err
	case !tree.isList:
		return d.collectMembers(dec, tree)
	}
	_, err := dec.ReadValue()
	return err
}

func (d *resourceData) collectMembers(dec *jsontext.Decoder, tree *pathTree) error {
	if dec.PeekKind() != '{' {
		return dec.SkipValue()
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := d.collect(dec, tree.children[string(unquote(name))]); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

func (d *resourceData) collectElements(dec *jsontext.Decoder, tree *pathTree) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	if d.lists == nil {
		d.lists = map[string][]resourceData{}
	}
	for dec.PeekKind() != ']' {
		if len(d.lists[tree.path]) == maxElements {
			return errTooLarge
		}
		element := resourceData{values: map[string]jsontext.Value{}}
		if err := element.collectMembers(dec, tree); err != nil {
			return err
		}
		d.lists[tree.path] = append(d.lists[tree.path], element)
	}
	_, err := dec.ReadToken()
	return err
}

// unquote returns the text of a JSON string that the decoder has accepted.
func unquote(quoted jsontext.Value) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // Invalid UTF-8 is replaced.
	return text
}

// text returns the string or number at path, or "".
func (d resourceData) text(path string) string {
	var s scalar
	if d.values[path] == nil || unmarshal(d.values[path], &s) != nil {
		return ""
	}
	return string(s)
}

// parseLabels reads a map of strings. A map that is absent is empty.
func parseLabels(value jsontext.Value) (labels label.Labels, ok bool) {
	read := labelMap{}
	if value != nil && unmarshal(value, &read) != nil {
		return nil, false
	}
	return label.Labels(read), true
}

// labelMap decodes itself, since reflection would take a third of the time that a message takes.
type labelMap label.Labels

func (m *labelMap) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if start, err := dec.ReadToken(); err != nil || start.Kind() != '{' {
		return errNotLabels
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadToken()
		if err != nil {
			return err
		}
		key := name.String()
		text, err := dec.ReadToken()
		if err != nil || text.Kind() != '"' {
			return errNotLabels
		}
		(*m)[key] = label.ValueOf(text.String())
	}
	_, err := dec.ReadToken()
	return err
}

var errNotLabels = errors.New("not a map of strings")
