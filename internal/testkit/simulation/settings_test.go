package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
)

// settleTime is how long a change of the settings may take to reach every record, if no call fails.
const settleTime = 2 * time.Minute

// restriction is what the settings do to every finding.
type restriction int

const (
	unrestricted restriction = iota
	ignoredByRule
	mutedByOperator
)

// changeSettings adds a rule or a mute that covers everything, or takes it away again. It can run in the
// middle of an event.
func (w *world) changeSettings() {
	if len(w.running) > 1 && w.running[0].changesSettings {
		return
	}
	w.running[len(w.running)-1].changesSettings = true
	w.log("change the settings from %d", w.restriction)
	w.counts.SettingsChanges++
	change := w.counts.SettingsChanges
	w.calmUntil = w.now.Add(settleTime)
	if w.restriction == unrestricted {
		w.restricted = append(w.restricted, span{w.now, never})
	} else {
		w.restricted[len(w.restricted)-1].until = w.now
	}
	switch {
	case w.restriction == unrestricted && w.chance(2):
		w.applyPolicy(ignoredByRule, `rules: [{match: {stack: "*"}, ignore: true}]`)
	case w.restriction == unrestricted:
		w.restriction = mutedByOperator
		w.command("mute", func(ctx context.Context) error {
			mute, err := w.cli.Admin.Mute(ctx, policy.Mute{Match: policy.Matcher{Stack: label.Patterns{"*"}}, Until: w.now.Add(1000 * time.Hour)})
			w.muteID = mute.ID
			return err
		})
	case w.restriction == ignoredByRule:
		w.applyPolicy(unrestricted, "rules: []")
	default:
		w.restriction = unrestricted
		w.command("lift the mute", func(ctx context.Context) error { return w.cli.Admin.Lift(ctx, w.muteID) })
	}

	unlessChangedAgain := func(do func()) func() {
		return func() {
			if w.counts.SettingsChanges == change {
				do()
			}
		}
	}
	w.tickAt([]time.Time{w.now.Add(time.Minute), w.now.Add(settleTime - time.Second)})
	w.schedule(w.now.Add(settleTime), operator, unlessChangedAgain(w.checkSettingsHold))
	if w.restriction != unrestricted {
		w.schedule(w.now.Add(w.upTo(time.Hour)), operator, unlessChangedAgain(w.changeSettings))
	}
}

func (w *world) applyPolicy(effect restriction, text string) {
	w.restriction = effect
	w.command("config apply", func(ctx context.Context) error {
		if _, err := w.cli.Admin.SetPolicy(ctx, text); err != nil {
			return err
		}
		return w.cli.Admin.Rejudge(ctx)
	})
}

// checkSettingsHold fails on a record that was last judged by other settings.
func (w *world) checkSettingsHold() {
	w.command("check the settings", func(ctx context.Context) error {
		return w.cli.Ingest.Records.Visit(ctx, "", func(r *records.Stored) error {
			isWrong := func(v engine.Verdict) bool { return v.Kind != "" }
			differs := slices.ContainsFunc(engine.Compare(&r.Record, engine.Conditions{Now: w.now, Policy: policy.Default()}), isWrong)
			wantsFinding, hasFinding := differs && w.restriction != ignoredByRule, len(r.Findings)+len(r.Pending) > 0
			isMutedWrongly := func(f engine.Finding) bool { return (f.Status == engine.Muted) != (w.restriction == mutedByOperator) }
			if hasFinding != wantsFinding || slices.ContainsFunc(r.Findings, isMutedWrongly) {
				w.fail("%s was judged by old settings", r.Name)
			}
			return nil
		})
	})
}
