package feed

import (
	"errors"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Errors of a live read.
var (
	ErrNotFound = errors.New("it answered 404, which counts as a deletion only once an audit entry, the feed or a scan has shown one")
	// ErrTooManyRequests concerns the whole API, and ErrUnavailable may.
	ErrTooManyRequests = errors.New("it answered 429, to ask for fewer requests")
	ErrUnavailable     = errors.New("it is unavailable")
)

// ParseRead returns the maps in the answer to a live read.
func ParseRead(answer []byte, read *catalog.Read) (map[label.Field]label.Labels, error) {
	var data resourceData
	if unmarshal(answer, &data) != nil || !data.exists() {
		return nil, errors.New("the answer is not a JSON object")
	}
	found, err := data.maps(read.Maps)
	if err != nil {
		return nil, errors.New("the labels in the answer are not a map of strings")
	}
	return found, nil
}
