package records

import (
	"cmp"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Format1 has the fields that only a record of store format 1 has. That format kept no log of evidence,
// only the snapshot.
type Format1 struct {
	Live *struct {
		ownership.Live
		Proven    []label.Field `json:"proven"`
		Ancestors []string      `json:"ancestors"`
		UID       string        `json:"uid"`
	} `json:"live"`
	Claims    []claimFormat1       `json:"claims"`
	Handovers []ownership.Handover `json:"bequests"`
	Former    []driftFormat2       `json:"former"`
}

type claimFormat1 struct {
	ownership.Claim
	Await *awaitFormat1 `json:"await"`
	Maps  []struct {
		ownership.Map
		Keys map[string]keyFormat1 `json:"keys"`
	} `json:"maps"`
}

type keyFormat1 struct {
	keyFormat2
	Await *awaitFormat1 `json:"await"`
}

// awaitFormat1 marked an expected value that had changed before the feed showed the change.
type awaitFormat1 struct {
	Since   time.Time `json:"since"`
	Written time.Time `json:"written"`
}

// migrateFormat1 makes what format 1 knew the base of an empty log.
func (r *Stored) migrateFormat1(doc store.Doc) error {
	var old Format1
	if err := docs.DecodeAsIs(doc, &old); err != nil {
		return err
	}
	base := &r.Base
	if old.Live != nil {
		base.Live, base.Through = &old.Live.Live, old.Live.Time
		r.Proven, r.Ancestors, r.UID = old.Live.Proven, old.Live.Ancestors, old.Live.UID
	}
	base.Handovers = old.Handovers
	for _, findings := range [][]engine.Finding{r.Pending, r.Findings} {
		for i := range findings {
			findings[i].Basis = ownership.OnState
			migrateFinding(base, findings[i])
		}
	}
	for _, c := range old.Claims {
		base.Claims = append(base.Claims, migrateClaim(base, c))
	}
	r.waitOutFindings(old.Former)
	if len(r.Accepted) > 0 {
		r.DescribeAcceptances(engine.Conditions{Policy: policy.Default()})
	}
	return nil
}

// migrateFinding keeps the times of a finding whose value is still live.
func migrateFinding(base *ownership.Snapshot, f engine.Finding) {
	live, _ := base.Live.Slot(f.Ref)
	codeIsAhead := f.Reason == engine.Unapplied || f.Reason == engine.AwaitingFeed
	if live != f.Actual || codeIsAhead {
		return
	}
	m := mismatchFormat2{Cause: "edit", FirstDiffered: f.FirstDiffered, ValueSetAt: f.ValueSetAt, PreviousChange: f.PreviousChange, Noticed: f.Noticed}
	duringRun := f.Reason == engine.DuringApply || f.Reason == engine.StackLocked || f.Reason == engine.StateUnread
	if duringRun {
		m.Cause = "run"
	}
	m.addTo(base, f.Ref)
}

// migrateClaim also dates what the claim expects, so that an event from before the upgrade cannot contradict it.
func migrateClaim(base *ownership.Snapshot, old claimFormat1) *ownership.Claim {
	awaitFeed := func(ref label.Ref, since, written time.Time) {
		written = cmp.Or(written, since)
		mismatchFormat2{Cause: "state", ValueSetAt: written, Written: written}.addTo(base, ref)
	}
	c := old.Claim
	c.Basis = ownership.OnState
	if old.Await != nil {
		awaitFeed(ownership.Existence, old.Await.Since, old.Await.Written)
	}
	for _, oldMap := range old.Maps {
		m := oldMap.Map
		m.Keys = map[string]*ownership.Key{}
		for name, k := range oldMap.Keys {
			ref := label.Ref{Field: m.Field, Key: name}
			_, observed := base.Live.Slot(ref)
			if catalog.MachineOnly(name) {
				continue
			}
			k.addReplacedTo(base, ref)
			switch {
			case k.Await != nil:
				awaitFeed(ref, k.Await.Since, k.Await.Written)
			case len(k.Replaced) > 0 && !observed:
				awaitFeed(ref, k.Replaced[len(k.Replaced)-1].At, time.Time{})
			}
			k.Basis = ownership.OnState
			m.Keys[name] = &k.Key
		}
		c.Maps = append(c.Maps, &m)
	}
	return &c
}
