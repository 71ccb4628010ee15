package admin_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

const ignoreTeam = "rules: [{match: {key: team}, ignore: true}]"

// overtaken lets something else happen once: just before a commit, or just after the settings are read.
type overtaken struct {
	store.Store
	beforeCommit, afterSettings func()
}

func once(do *func()) {
	if first := *do; first != nil {
		*do = nil
		first()
	}
}

func (s *overtaken) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	found, err := s.Store.Get(ctx, refs...)
	if slices.Contains(refs, settings.Ref) {
		once(&s.afterSettings)
	}
	return found, err
}

func (s *overtaken) Commit(ctx context.Context, writes ...store.Write) error {
	once(&s.beforeCommit)
	return s.Store.Commit(ctx, writes...)
}

func mute(r *rig.Rig) (id string) {
	m, err := r.Admin.Mute(r.Context(), policy.Mute{Match: policy.Matcher{Key: label.Patterns{"team"}}, Until: r.Now().Add(time.Hour)})
	r.Must(err)
	return m.ID
}

func TestAChangeOfSettingsReachesAnEventInFlight(t *testing.T) {
	for name, tc := range map[string]struct {
		// prepare returns the change.
		prepare func(*rig.Rig) func()
		want    string
	}{
		"a rule is added": {func(r *rig.Rig) func() { return func() { r.ApplyPolicy(ignoreTeam) } }, ""},
		"a mute is added": {func(r *rig.Rig) func() { return func() { mute(r) } }, "b0 team muted"},
		"a rule is removed": {func(r *rig.Rig) func() {
			r.ApplyPolicy(ignoreTeam)
			return func() { r.ApplyPolicy("rules: []") }
		}, "b0 team open"},
		"a mute is lifted": {func(r *rig.Rig) func() {
			id := mute(r)
			return func() { r.Must(r.Admin.Lift(r.Context(), id)) }
		}, "b0 team open"},
	} {
		for _, stalls := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", and the event stalls: ", stalls), func(t *testing.T) {
				r := rig.New(t)
				r.Manage("b0")
				change := tc.prepare(r)
				r.Wait(5*time.Minute, time.Minute)

				db := &overtaken{Store: r.Meter, beforeCommit: change}
				if stalls { // until all that the change has started is over
					db.beforeCommit, db.afterSettings = nil, func() {
						change()
						r.Wait(5*time.Minute, time.Minute)
					}
				}
				other := r.Options
				other.Store = db
				r.Must(app.Wire(other).Ingest.Process(t.Context(), r.Change("b0", "team", "data")))
				r.Wait(2*time.Minute, time.Minute)
				r.WantFindings(tc.want)
			})
		}
	}
}
