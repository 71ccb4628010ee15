package records

import (
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/times"
)

// Format2 has the fields that a record of store format 2 has in place of timelines.
type Format2 struct {
	Base struct {
		ownership.Snapshot
		Mismatches map[label.Field]map[string]mismatchFormat2 `json:"mismatches"`
		Undone     []driftFormat2                             `json:"undone"`
		Claims     []struct {
			ownership.Claim
			Maps []struct {
				ownership.Map
				Keys map[string]keyFormat2 `json:"keys"`
			} `json:"maps"`
		} `json:"claims"`
	} `json:"base"`
	Log []struct {
		ownership.Evidence
		File *struct {
			ownership.File
			// Open listed the findings that were open when the file arrived.
			Open []driftFormat2 `json:"open"`
		} `json:"file"`
	} `json:"log"`
	// Former was drift that had lately ended.
	Former []driftFormat2 `json:"former"`
}

// keyFormat2 also had the values that were expected earlier.
type keyFormat2 struct {
	ownership.Key
	Replaced []struct {
		Slot label.Slot `json:"slot"`
		At   time.Time  `json:"at"`
	} `json:"replaced"`
}

type mismatchFormat2 struct {
	Cause          string    `json:"cause"`
	FirstDiffered  time.Time `json:"since"`
	ValueSetAt     time.Time `json:"from"`
	PreviousChange time.Time `json:"after"`
	Noticed        time.Time `json:"noticed"`
	Written        time.Time `json:"written"`
	OnlyInState    bool      `json:"only_in_state"`
}

// driftFormat2 is a wrong value, and for how long the cloud showed it.
type driftFormat2 struct {
	label.Ref
	Actual label.Slot `json:"actual"`
	From   time.Time  `json:"from"`
	To     time.Time  `json:"to"`
}

// migrateFormat2 turns what the base remembered into timelines, and marks as waited out the changes that
// had been findings.
func (r *Stored) migrateFormat2(doc store.Doc) error {
	var old Format2
	if err := docs.DecodeAsIs(doc, &old); err != nil {
		return err
	}
	base := &r.Base
	for _, c := range old.Base.Claims {
		for _, m := range c.Maps {
			for name, k := range m.Keys {
				k.addReplacedTo(base, label.Ref{Field: m.Field, Key: name})
			}
		}
	}
	for _, undone := range old.Base.Undone {
		addLive(base, undone.Ref, ownership.LiveValue{Slot: undone.Actual, Was: undone.Actual, At: undone.From, FirstDiffered: undone.From, Until: undone.To})
	}
	for field, byKey := range old.Base.Mismatches {
		for key, m := range byKey {
			m.addTo(base, label.Ref{Field: field, Key: key})
		}
	}
	for i, e := range old.Log {
		if e.File != nil {
			for _, open := range e.File.Open {
				r.waitOut(open.Ref, open.Actual, i, e.Arrived)
			}
		}
	}
	r.waitOutFindings(old.Former)
	return nil
}

func (k keyFormat2) addReplacedTo(base *ownership.Snapshot, ref label.Ref) {
	t := base.Timelines.Of(ref)
	for i, replaced := range k.Replaced {
		v := ownership.ExpectedValue{Slot: k.Expected, Was: replaced.Slot, At: replaced.At}
		if i+1 < len(k.Replaced) {
			v.Slot = k.Replaced[i+1].Slot
		}
		t.Expected = append(t.Expected, v)
	}
	base.Timelines.Set(ref, t)
}

func (m mismatchFormat2) addTo(base *ownership.Snapshot, ref label.Ref) {
	if m.Cause == "state" {
		t := base.Timelines.Of(ref)
		t.Expected = append(t.Expected, ownership.ExpectedValue{At: m.ValueSetAt, Awaited: true, Written: m.Written})
		base.Timelines.Set(ref, t)
		return
	}
	live, _ := base.Live.Slot(ref)
	sightings := map[string]ownership.Sighting{"refresh": ownership.Refreshed, "unchanged": ownership.Unchanged}
	addLive(base, ref, ownership.LiveValue{
		Slot: live, Was: live, Sighting: sightings[m.Cause], Origin: ownership.Origin{InRun: m.Cause == "run"},
		At: m.ValueSetAt, FirstDiffered: m.FirstDiffered, PreviousChange: m.PreviousChange, Noticed: m.Noticed, OnlyInState: m.OnlyInState,
	})
}

func addLive(base *ownership.Snapshot, ref label.Ref, v ownership.LiveValue) {
	t := base.Timelines.Of(ref)
	t.Live = append(t.Live, v)
	base.Timelines.Set(ref, t)
}

// waitOutFindings keeps the next state from taking an open, accepted or former finding's value for the code's.
func (r *Stored) waitOutFindings(former []driftFormat2) {
	for _, f := range former {
		t := r.Base.Timelines.Of(f.Ref)
		ended := ownership.LiveValue{Slot: f.Actual, Was: f.Actual, Sighting: ownership.Found, Origin: ownership.Origin{WaitedOut: f.To}, Until: f.To}
		t.Live = slices.Insert(t.Live, 0, ended)
		r.Base.Timelines.Set(f.Ref, t)
	}
	for _, f := range r.Findings {
		r.waitOut(f.Ref, f.Actual, len(r.Log), r.lastArrival())
	}
	for _, a := range r.Accepted {
		r.waitOut(a.Ref, a.Actual, len(r.Log), r.lastArrival())
	}
	r.Fold()
}

// waitOut marks the change that gave a key a value, before a place in the log, as waited out by some time.
func (r *Stored) waitOut(ref label.Ref, value label.Slot, before int, by time.Time) {
	earlier := ownership.Ledger{Base: r.Base, Log: r.Log[:before]}
	earlier.Fold()
	for _, v := range slices.Backward(earlier.Timelines.Of(ref).Live) {
		if v.Slot == value && !v.AsExpected {
			r.SetWaitedOut(ownership.Mismatch{LiveValue: v}, by, by)
			return
		}
	}
	// The value is older than the claim, which that format did not note.
	_, isNoted := r.Base.Mismatch(ref)
	if live, known := r.Base.Live.Slot(ref); known && live == value && !isNoted {
		at := r.Base.Live.Changed
		addLive(&r.Base, ref, ownership.LiveValue{Slot: value, Was: value, Sighting: ownership.Found, Origin: ownership.Origin{WaitedOut: by}, At: at, FirstDiffered: at})
	}
}

// lastArrival returns a time just after all the evidence arrived.
func (r *Stored) lastArrival() (last time.Time) {
	for _, e := range r.Log {
		last = times.Latest(last, e.Arrived)
	}
	return last.Add(time.Nanosecond)
}
