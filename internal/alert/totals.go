package alert

import (
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// Totals counts the findings of a batch, which may have more items than one Post holds.
type Totals struct {
	Items, Findings, Violations int
	// Each counts findings. An unclaimed resource's stack is "", and so is a project that is not known.
	ByKey, ByProject, ByStack map[string]int
	// Newest is when the last of the items was queued.
	Newest time.Time
}

// NewTotals returns Totals with nothing counted.
func NewTotals() *Totals {
	return &Totals{ByKey: map[string]int{}, ByProject: map[string]int{}, ByStack: map[string]int{}}
}

// Add counts an item.
func (t *Totals) Add(it Item) {
	t.Items, t.Newest = t.Items+1, times.Latest(t.Newest, it.Queued)
	for _, c := range it.Changes {
		f := c.Finding
		t.Findings++
		t.ByKey[f.Key]++
		t.ByProject[it.Notice.Project]++
		for _, stack := range f.Stacks() {
			t.ByStack[stack]++
		}
		if f.Stack == "" {
			t.ByStack[""]++
		}
		if f.Severity == engine.Violation {
			t.Violations++
		}
	}
}
