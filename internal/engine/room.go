package engine

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// StoredRoom is how many bytes of findings a stored record keeps. A notice can repeat each four times,
// and must fit in a document too.
const StoredRoom = 200 << 10

// size estimates the bytes of the finding that a verdict gives.
func (v Verdict) size() int {
	const namesAndTimes = 400
	var place int
	if v.Code != nil {
		place = len(v.Code.File) + len(v.Code.URL)
	}
	return namesAndTimes + place + len(v.Key) + len(v.Expected.Value) + len(v.Actual.Value) + len(v.Stack) + len(v.Address)
}

// importance is highest for the findings that are left out last.
func (v Verdict) importance() int {
	switch {
	case v.Severity == Info:
		return 0
	case v.Kind == Added:
		return 1
	case v.Severity == Violation:
		return 2
	}
	return 3
}

// fitInRoom leaves out the least important findings of a record that has too many, so that they cannot
// make it too large to store. It returns how many those are.
func (j judge) fitInRoom(verdicts []Verdict) (leftOut int) {
	room, needed := j.conditions.Room, 0
	var wrong []*Verdict
	for i, v := range verdicts {
		if v.Kind != "" {
			wrong, needed = append(wrong, &verdicts[i]), needed+v.size()
		}
	}
	if room == 0 || needed <= room {
		return 0
	}
	// Among equals, a finding that is there already keeps its place.
	seniority := map[label.Ref]int{}
	for _, f := range slices.Concat(j.record.Findings, j.record.Pending) {
		seniority[f.Ref] = 1
	}
	slices.SortStableFunc(wrong, func(a, b *Verdict) int {
		return cmp.Or(b.importance()-a.importance(), seniority[b.Ref]-seniority[a.Ref])
	})
	for _, v := range wrong {
		room -= v.size()
		if room < 0 {
			*v = v.fine(NoRoom)
			leftOut++
		}
	}
	return leftOut
}
