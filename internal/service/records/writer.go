package records

import (
	"errors"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
)

// ErrSuperseded ends a sync that a later one of the same stack has taken over from.
var ErrSuperseded = errors.New("a later sync of the stack has taken over")

// Writer is a sync's right to write. Nothing commits under it once a later sync has begun.
// It is nil for any change but a sync.
type Writer struct {
	token string
	// fence is any one of the sync's fences: they are deleted together, so one tells whether all exist.
	// idle has the fences that no commit is using.
	fence store.Ref
	idle  chan store.Ref
}

// NewWriter returns the Writer of a sync whose fences have been committed.
func NewWriter(sync *stacks.Sync) *Writer {
	fences := sync.Fences()
	w := &Writer{token: sync.Token, fence: fences[0], idle: make(chan store.Ref, len(fences))}
	for _, fence := range fences {
		w.idle <- fence
	}
	return w
}

// Token names the sync, or is empty if there is none.
func (w *Writer) Token() string {
	if w == nil {
		return ""
	}
	return w.token
}

// require returns the writes that a commit must include. Call release once it has been made.
func (w *Writer) require() (_ []store.Write, release func()) {
	if w == nil {
		return nil, func() {}
	}
	fence := <-w.idle
	return []store.Write{{Op: store.Require, Doc: store.Doc{Ref: fence}}}, func() { w.idle <- fence }
}
