package report

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/remedy"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// describer turns an estate's items into what the script reads.
type describer struct {
	estate  *estate.Estate
	reasons reasons
}

// past returns a resource that has only one interval of history.
func (d describer) past(i engine.Interval) resource {
	r := d.resource(estate.Resource{Name: i.Resource, AssetType: i.AssetType, Project: i.Project, Coverage: gone})
	r.History = []interval{d.interval(i)}
	return r
}

func (d describer) resource(r estate.Resource) resource {
	out := resource{
		Name: r.Name, Type: typeName(r.AssetType), Place: placeOf(r.Name), Project: r.Project, Coverage: r.Coverage, Deleted: r.Deleted,
		Compliance: compliances[worstCompliance(r)], Stacks: r.Stacks, Addresses: r.Addresses, Console: remedy.ConsoleURL(r.Name, r.AssetType),
	}
	for _, v := range r.Keys {
		if v.Ref != ownership.Existence {
			out.Keys = append(out.Keys, d.verdict(v))
		}
	}
	for _, f := range r.Findings {
		shown := d.finding(f)
		isWaiting := slices.ContainsFunc(r.Findings, func(other engine.Finding) bool {
			return other.Status == engine.Pending && (other.Ref == f.Ref || other.Kind == engine.Deleted)
		})
		if !isWaiting { // it may well be an apply at work, which a fix would undo
			shown.Fix = remedy.For(r.Name, r.AssetType, f)
		}
		if d.estate.NoStore {
			shown.Fix.Adopt, shown.Fix.Accept, shown.Fix.AfterAccept = "", "", ""
		}
		for _, m := range r.Mutes[f.Ref] {
			shown.Decisions = append(shown.Decisions, decision{m.Reason, m.By, minute(m.Until)})
		}
		out.Findings = append(out.Findings, shown)
	}
	for _, a := range r.Accepted {
		shown := d.finding(a.Finding)
		shown.Standing, shown.Decisions = "accepted", []decision{{a.Reason, a.By, minuteIfKnown(a.Until)}}
		out.Findings = append(out.Findings, shown)
	}
	if !d.estate.NoStore {
		for _, i := range d.estate.Ongoing(r) {
			out.History = append(out.History, d.interval(i))
		}
	}
	return out
}

func (d describer) finding(f engine.Finding) finding {
	shown := finding{
		verdict: d.verdict(f.Verdict), Standing: standing(f), Stacks: byStack.of(f), Stack: f.Stack, Address: f.Address, Code: f.Code,
		Actor: actorOf(f), Who: who(f.Actors), Since: minuteIfKnown(began(f)), Until: minuteIfKnown(f.Until), Next: nextApply(f),
	}
	for _, v := range f.Rivals {
		shown.Rivals = append(shown.Rivals, rival{v.Stack, v.Address, slotOf(v.Expected)})
	}
	return shown
}

func (d describer) interval(i engine.Interval) interval {
	f := i.Finding
	shown := interval{
		verdict: d.verdict(f.Verdict), Status: statusOf(i), Stacks: byStack.of(f), Actor: actorOf(f), Who: who(f.Actors),
		Began: second(began(f)), From: second(f.ValueSetAt), Lasted: exactDuration(f.ValueSetAt, cmp.Or(i.To, d.estate.Time)), Charted: isCharted(i),
	}
	if !i.To.IsZero() {
		shown.To, shown.Took = second(i.To), durationLabels[durationBar(i.To.Sub(began(f)))]
	}
	return shown
}

func (d describer) verdict(v engine.Verdict) verdict {
	d.reasons[v.Reason] = wire.Sentence(v.Reason)
	shown := verdict{
		Key: keyName(v.Ref), Owner: v.Owner, Kind: v.Kind, Expected: slotOf(v.Expected), Actual: slotOf(v.Actual), Reason: v.Reason,
		Compliance: compliances[v.Compliance],
	}
	if v.Required != nil {
		shown.Required = v.Required.String()
	}
	return shown
}
