package simulation

import (
	"context"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// checkAnnounced runs after a quiet time, when what is announced must be what is wrong.
func (w *world) checkAnnounced() {
	w.log("check")
	for _, r := range w.resources {
		wrong := w.drift(r)
		for _, key := range append([]string{""}, keys...) {
			s := subject{r.name, key}
			switch heard := w.audience.open[s].actual; {
			case heard == wrong[key] && heard != "":
				w.counts.Announced++
			case heard == wrong[key]:
			case wrong[key] == "":
				w.falseAlarm(s, "%v is announced as %s, and is not resolved", s, heard)
			case w.limitOf(s) == withinLimits:
				w.fail("lasting drift is not announced: %v is %s, and the topic has %q", s, wrong[key], heard)
			default:
				w.counts.Missed[w.limitOf(s)]++
			}
		}
	}
}

// checkPlanned runs after a plan, which must show all drift, whatever limit it has met. A baseline
// must open it, and any other plan must show a key at least as pending.
func (w *world) checkPlanned(baseline bool) {
	var status *query.Status
	w.command("status", func(ctx context.Context) (err error) {
		status, err = w.cli.Query.Status(ctx, !baseline)
		return err
	})
	for _, r := range w.resources {
		for key := range w.drift(r) {
			shown := slices.ContainsFunc(status.Views(), func(f wire.View) bool { return catalog.ShortName(f.Resource) == r.name && f.Key == key })
			// To a plan, a resource that the state lacks looks like a new one.
			createdByFailedRun := r.owned == nil && r.cloud != nil
			looksNew := key == "" && !baseline || createdByFailedRun
			if !shown && !looksNew {
				w.fail("a plan does not show the drift of %s %q", r.name, key)
			}
		}
	}
}

// checkAllResolved runs after the last apply.
func (w *world) checkAllResolved() {
	for s, heard := range w.audience.open {
		w.fail("%v was announced as %s, and the topic never hears of its resolution", s, heard.actual)
	}
	for s, open := range w.audience.told {
		if open {
			w.fail("the chat never hears of the resolution of %v", s)
		}
	}
	if unsent, _ := w.store.Find(context.Background(), store.Query{Kind: "outbox", Limit: 1}); len(unsent) > 0 {
		w.fail("an item is never sent: %s", unsent[0].Body)
	}
}
