package ownership

import (
	"cmp"
	"slices"
	"time"
)

// FileKind is what a file is, and how it is known to have been made.
type FileKind string

// The kinds of file.
const (
	// State is a state that an apply or a refresh may have written.
	State FileKind = "state"
	// AppliedState is the state of a full, successful apply.
	AppliedState FileKind = "applied"
	// RefreshedState is the state of a known refresh.
	RefreshedState FileKind = "refreshed"
	// Plan is a plan or a preview, and Baseline one of code that is already applied.
	Plan     FileKind = "plan"
	Baseline FileKind = "baseline"
	// Code is a stack's configuration, which tells only what is ignored.
	Code FileKind = "code"
)

// File is what one state, plan or reading of code says of one resource.
type File struct {
	Kind  FileKind `json:"kind"`
	Stack string   `json:"stack"`
	Tool  Tool     `json:"tool,omitzero"`
	// Declarations is empty if the file does not list the resource.
	Declarations []Declaration `json:"declarations,omitempty"`
	// Ignores is what the stack's code was last read to ignore, or nil if it never was.
	Ignores Ignores `json:"ignores,omitzero"`
	// First is true until the stack has had a state.
	First bool `json:"first,omitzero"`
	// Complete is true for a plan that covers its whole stack.
	Complete bool `json:"complete,omitzero"`

	// Written is when a state was written, if that is known, and RunStart when the run that wrote it
	// began, if that was seen.
	Written  time.Time `json:"written,omitzero"`
	RunStart time.Time `json:"run_start,omitzero"`
	// Planned is when a baseline, or the saved plan that led to a state, read the cloud.
	Planned time.Time `json:"planned,omitzero"`
	// Open lists the findings that were open or accepted when the file arrived.
	Open []Drift `json:"open,omitempty"`
}

// IsPlan reports whether the file is a plan or a baseline.
func (f *File) IsPlan() bool { return f.Kind == Plan || f.Kind == Baseline }

func (f *File) eachMap(visit func(*Declared)) {
	for _, d := range f.Declarations {
		for _, list := range [][]Declared{d.Maps, d.Stored, d.Intended} {
			for i := range list {
				visit(&list[i])
			}
		}
	}
}

// Learn takes in a file. One that changes nothing is not logged, so that syncing it costs no write.
func (r *Record) Learn(f File, now time.Time) {
	involved := slices.Contains(r.Stacks(), f.Stack) || slices.Contains(r.Released, f.Stack)
	absenceMatters := involved && (f.Complete || !f.IsPlan())
	if len(f.Declarations) == 0 && !absenceMatters {
		return
	}
	f.eachMap(func(m *Declared) {
		r.markSensitive(m.Field, m.Sensitive)
		r.markBodies(m.Field, m.Seen)
	})
	f = r.redactFile(f)
	f.Ignores = f.Ignores.forBlocks(r.blocksOf(f))

	before := r.Snapshot
	r.Fold() // anew, so that the insert does not change before
	i, at := r.placeOf(f, now)
	r.insert(i, Evidence{At: at, Arrived: now, File: &f})
	if r.sameAs(before) {
		r.Log = slices.Delete(r.Log, i, i+1)
		r.Snapshot = before
		return
	}
	for _, d := range f.Declarations {
		r.Name, r.AssetType = cmp.Or(r.Name, d.Name), cmp.Or(r.AssetType, d.AssetType)
	}
}

// placeOf returns a file's index in the log, and its time there. A stack's states stay in the order
// in which they were read, whatever their dates.
func (r *Record) placeOf(f File, now time.Time) (index int, at time.Time) {
	if at = f.Written; f.Kind == Baseline && !isFuture(f.Planned, now) {
		at = f.Planned // it shows the cloud as it was then
	}
	if at.IsZero() {
		return len(r.Log), r.Through
	}
	for i, e := range r.Log {
		isItsEarlierState := e.File != nil && e.File.Stack == f.Stack && !e.File.IsPlan()
		if isItsEarlierState || e.At.Before(at) {
			index, at = i+1, latest(at, e.At)
		}
	}
	return index, at
}

// blocksOf returns the blocks of code that a file's ignores may be looked up under.
func (r *Record) blocksOf(f File) (blocks []string) {
	for _, d := range f.Declarations {
		blocks = append(blocks, d.Block)
	}
	for _, c := range r.Claims {
		if c.Stack == f.Stack {
			blocks = append(blocks, c.Block, c.FormerBlock)
		}
	}
	return blocks
}
