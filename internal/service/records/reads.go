package records

import (
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Read is a live read that the stored record assigns to this process, so that no other makes it meanwhile.
type Read struct {
	Record  store.Ref
	Name    string
	Get     catalog.Request
	Request engine.ReadRequest
}

// Reads collects the live reads that some changes begin. It is nil where live reads are off.
type Reads struct {
	// MayBegin reports whether a read of an API may begin now. If not, it stays due.
	MayBegin func(host string) bool

	mu    sync.Mutex
	begun []Read
}

// Take returns the reads that have begun since it was last called.
func (rs *Reads) Take() (begun []Read) {
	if rs == nil {
		return nil
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	begun, rs.begun = rs.begun, nil
	return begun
}

// begin marks a record's read as begun, if it is due and allowed. That counts once the record is committed.
func (rs *Reads) begin(r *Stored, now time.Time) {
	if rs == nil || !r.Reads.IsDue(now) {
		return
	}
	if get, ok := catalog.ReadOf(r.AssetType, r.Name); ok && rs.MayBegin(get.Host) {
		r.begun = &Read{r.Ref(), r.Name, get, r.Reads.Begin(now)}
	}
}

// add takes the read of a record that has been committed.
func (rs *Reads) add(r *Stored) {
	if r.begun != nil {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		rs.begun = append(rs.begun, *r.begun)
	}
}
