package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// checkAlarm runs when the topic hears of drift. The value must have been set by hand, and have differed
// from the code while it stood, no longer ago than news of its end can take.
func (w *world) checkAlarm(s subject, actual string, raised time.Time) {
	isTrue := slices.ContainsFunc(w.resource(s.resource).stints(s.key), func(edit stint) bool {
		return edit.value == actual && edit.isDrift() && raised.Before(edit.until.Add(w.quiet()))
	})
	if !isTrue {
		w.noteMistake(mistake{kind: falseAlarm, subject: s, value: actual, at: raised},
			"an alarm says that %v is %s, and nobody did that by hand against the code", s, actual)
	}
}

// checkAnnounced runs after a quiet time, when what is announced must be what is wrong.
func (w *world) checkAnnounced() {
	w.log("check")
	for _, r := range w.resources {
		wrong := w.drift(r)
		for _, key := range subjectKeys {
			s := subject{r.name, key}
			switch heard := w.audience.open[s]; {
			case heard == nil && wrong[key] == "":
			case wrong[key] == "":
				w.noteMistake(mistake{kind: falseAlarm, subject: s, value: heard.actual, at: w.now}, "%v is announced as %s, and is not resolved", s, heard.actual)
			case heard == nil || heard.actual != wrong[key]:
				w.noteMistake(mistake{kind: missed, subject: s, value: wrong[key], at: w.now}, "lasting drift is not announced: %v is %s", s, wrong[key])
			default:
				w.counts.Announced++
				w.checkExpected(r, heard)
				w.checkSince(r, s)
			}
		}
	}
}

func (w *world) checkExpected(r *resource, heard *alarm) {
	if wanted := r.code.at(heard.key); heard.key != "" && heard.expected != wanted {
		w.noteMistake(mistake{kind: wrongExpected, subject: heard.subject, value: heard.expected, at: w.now},
			"the topic has the wrong expected value: %v should be %s, not %s", heard.subject, wanted, heard.expected)
	}
}

// checkSince asks status, since a corrected time sends no notice.
func (w *world) checkSince(r *resource, s subject) {
	views := w.status(false)
	i := slices.IndexFunc(views, func(f wire.View) bool {
		return catalog.ShortName(f.Resource) == r.name && f.Key == s.key && f.Severity == engine.Drift
	})
	if i < 0 {
		w.fail("%v is announced, and status does not show it", s)
		return
	}
	first := r.beganToDiffer(s.key)
	if began, since := r.timeline[first], views[i].Since; !w.isFairDate(r, first, since) {
		w.noteMistake(mistake{kind: wrongSince, subject: s, value: began.drift[s.key], at: w.now},
			"status has the wrong since: %v has differed since %s, not %s", s, began.at.Format(time.StampMilli), since.Format(time.StampMilli))
	}
}

// isFairDate reports whether the evidence can give a date to the drift that began at moment first.
func (w *world) isFairDate(r *resource, first int, date time.Time) bool {
	began, message := r.timeline[first].at, r.feedView(first)
	isOfCallOrFeed := span{began.Add(-callTime), message.dated}.has(date)
	isOfRead := slices.ContainsFunc(r.views, func(v *view) bool {
		return v.reader != nil && v.shows >= first && v.dated.Before(message.heard) && v.dated.Sub(date).Abs() < 2*time.Second
	})
	// A finding that a change of policy creates starts then.
	isOfPolicy := slices.ContainsFunc(w.restricted, func(s span) bool {
		return s.until.After(began) && span{s.until, s.until.Add(settleTime)}.has(date)
	})
	return isOfCallOrFeed || isOfRead || isOfPolicy
}

func (w *world) status(all bool) []wire.View {
	var views []wire.View
	w.command("status", func(ctx context.Context) error {
		status, err := w.cli.Query.Status(ctx, all)
		if err == nil {
			views = status.Views()
		}
		return err
	})
	return views
}

// checkPlanned runs after a plan, which must show all drift, whatever limit it has met. A baseline
// must open it, and any other plan must show a key at least as pending.
func (w *world) checkPlanned(baseline bool) {
	views := w.status(!baseline)
	for _, r := range w.resources {
		for key := range w.drift(r) {
			shown := slices.ContainsFunc(views, func(f wire.View) bool { return catalog.ShortName(f.Resource) == r.name && f.Key == key })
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
