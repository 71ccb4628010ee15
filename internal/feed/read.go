package feed

import (
	"errors"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// ErrNotFound means that a live read found no such resource.
var ErrNotFound = errors.New("it answered 404, which counts as a deletion only once an audit entry, the feed or a scan has shown one")

// ParseRead returns the maps in the answer to a live read.
func ParseRead(answer []byte, read *catalog.Read) (map[label.Field]label.Labels, error) {
	var data resourceData
	if unmarshal(answer, &data) != nil || data.values == nil {
		return nil, errors.New("the answer is not a JSON object")
	}
	found, err := data.maps(read.Maps, "")
	if err != nil {
		return nil, errors.New("the labels in the answer are not a map of strings")
	}
	return found, nil
}
