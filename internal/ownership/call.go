package ownership

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// maxCalls bounds the audit entries that a ledger keeps. They last as long as its log otherwise.
const maxCalls = 64

// Actor is who made a call that may have changed a resource.
type Actor struct {
	Principal    string `json:"principal"`
	Impersonator string `json:"impersonator,omitzero"`
	// Tool is "console", "gcloud", "terraform", "pulumi", "config-connector" or "crossplane", or empty.
	// It comes from the user agent, which the caller chooses.
	Tool string `json:"tool,omitzero"`
}

// Call is one successful write from the Admin Activity audit log.
type Call struct {
	Resource  string    `json:"-"` // the full asset name
	Time      time.Time `json:"time"`
	Operation string    `json:"operation,omitzero"` // shared by the two entries of a long operation
	// IsUnderWay marks the entries of a long operation before its last.
	IsUnderWay bool `json:"under_way,omitzero"`
	// Failed marks the last entry of a long operation that failed, which withdraws the first.
	Failed   bool  `json:"failed,omitzero"`
	IsDelete bool  `json:"delete,omitzero"`
	Actor    Actor `json:"actor"`
	// HasAgent is false for an entry without a user agent, as some services write them.
	HasAgent bool `json:"has_agent,omitzero"`
	// Heard is when the entry was taken into a ledger.
	Heard time.Time `json:"heard"`
}

func (c Call) namesProvider() bool {
	return Tool(c.Actor.Tool) == Terraform || Tool(c.Actor.Tool) == Pulumi
}

// AddCall takes in an audit entry, and reports whether it is new.
func (r *Ledger) AddCall(call Call, now time.Time) bool {
	call.Resource, call.Heard = "", now
	call = call.joinedWith(r.Calls)
	isRepeat := slices.ContainsFunc(r.Calls, func(c Call) bool {
		sameOutcome := c.Failed || !call.Failed
		sameStep := c.IsDelete == call.IsDelete && c.IsUnderWay == call.IsUnderWay
		return c.Time.Equal(call.Time) && c.Actor == call.Actor && sameStep && sameOutcome
	})
	if isRepeat || !call.Time.After(r.CallsKnownSince) {
		return false
	}
	r.Calls = append(r.Calls, call)
	for i, c := range r.Calls {
		if c.isOfOperation(call) {
			r.Calls[i] = c.joinedWith(r.Calls)
		}
	}
	slices.SortStableFunc(r.Calls, func(a, b Call) int { return a.Time.Compare(b.Time) })
	return true
}

// trimCalls drops the oldest calls that are past the bounds.
func (r *Ledger) trimCalls(now time.Time) {
	for len(r.Calls) > maxCalls || len(r.Calls) > 0 && now.Sub(r.Calls[0].Heard) > logLife {
		dropped := times.Earliest(r.Calls[0].Time, r.Calls[0].Heard) // a date in the future must not bar later calls
		r.CallsKnownSince, r.Calls = times.Latest(r.CallsKnownSince, dropped), r.Calls[1:]
	}
}
