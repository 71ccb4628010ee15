package engine

import "cmp"

// Reason names why a key got its verdict. Notices carry it, and explain prints its sentence.
type Reason string

// Why a key is fine.
const (
	Agrees           Reason = "agrees"
	NotObserved      Reason = "not-observed"
	MapUnproven      Reason = "map-unproven"
	OwnersUnknown    Reason = "owners-unknown"
	Unclaimed        Reason = "unclaimed"
	SystemKey        Reason = "system-key"
	SeenByState      Reason = "seen-by-state"
	NotManaged       Reason = "not-managed"
	IgnoredByCode    Reason = "ignored-by-code"
	IgnoredByPolicy  Reason = "ignored-by-policy"
	AsPlanned        Reason = "as-planned"
	BeforePlan       Reason = "before-plan"
	ValueUnknown     Reason = "value-unknown"
	Accepted         Reason = "accepted"
	Superseded       Reason = "superseded"
	Complies         Reason = "complies"
	NoLongerRequired Reason = "not-required"
	WasDeleted       Reason = "deleted"
)

// Why a key is a finding.
const (
	Differs          Reason = "differs"
	Undeclared       Reason = "undeclared"
	ServiceFight     Reason = "service-fight"
	ForeignKey       Reason = "foreign-key"
	StrictPolicy     Reason = "strict-policy"
	AttributionGone  Reason = "attribution-gone"
	ClaimsDisagree   Reason = "claims-disagree"
	ResourceGone     Reason = "resource-gone"
	RequiredByPolicy Reason = "required"
	NotAllowed       Reason = "not-allowed"
)

// Why a finding is pending or muted.
const (
	Unapplied     Reason = "unapplied"
	AwaitingFeed  Reason = "awaiting-feed"
	StackLocked   Reason = "stack-locked"
	StateUnread   Reason = "state-unread"
	InGrace       Reason = "grace"
	MayBeReplaced Reason = "may-be-replaced"
	DuringApply   Reason = "during-apply"
	JustReplaced  Reason = "just-replaced"
	MutedByUser   Reason = "muted"
)

var sentences = map[Reason]string{
	Agrees:           "the cloud shows what the code expects",
	NotObserved:      "the cloud has not shown this map yet",
	MapUnproven:      "the map has only ever read as empty, and nothing confirms its path",
	OwnersUnknown:    "no file has told which keys are owned",
	Unclaimed:        "no stack claims the resource",
	SystemKey:        "a service or tool sets this key, and an apply leaves it alone",
	SeenByState:      "the code does not own this key, and the state has already seen it",
	NotManaged:       "the code does not own this key",
	IgnoredByCode:    "the code ignores changes to this key",
	IgnoredByPolicy:  "the policy ignores this key",
	AsPlanned:        "the cloud shows what a plan proposed",
	BeforePlan:       "the cloud shows what was expected before a plan that may never be applied",
	ValueUnknown:     "the code owns this key, and its state does not show the value",
	Accepted:         "the live value was accepted",
	Superseded:       "the code now expects something else",
	Complies:         "the label is as the policy requires",
	NoLongerRequired: "the policy no longer requires this label here",
	WasDeleted:       "the resource was deleted",

	Differs:          "the cloud differs from what the code expects",
	Undeclared:       "the map is authoritative, and the code does not declare this key",
	ServiceFight:     "a service sets this key and an apply removes it, so they will fight over it",
	ForeignKey:       "the code does not own this key, and the next refresh will show the difference",
	StrictPolicy:     "the policy allows no keys that the code does not declare",
	AttributionGone:  "the provider does not put its attribution label back",
	ClaimsDisagree:   "two claims expect different values",
	ResourceGone:     "the code has the resource, and the cloud does not",
	RequiredByPolicy: "the policy requires this label",
	NotAllowed:       "the policy does not allow this value",

	Unapplied:     "a plan proposes this change, and no state has confirmed it",
	AwaitingFeed:  "the state has changed, and the feed has not shown the change yet",
	StackLocked:   "the stack is locked or held, so an apply may be running",
	StateUnread:   "the stack has a newer state that is still to be read",
	InGrace:       "there is no lock signal, so a state that explains this may still come",
	MayBeReplaced: "a replacement may follow the deletion",
	DuringApply:   "it happened during an apply, whose later events may still come",
	JustReplaced:  "it shows the value that an apply has just replaced",
	MutedByUser:   "a mute matches it",
}

// Sentence says the reason in words.
func (r Reason) Sentence() string { return sentences[r] }

var forecasts = map[NextApply]string{
	WillSet:    "will set the expected value",
	WillRemove: "will remove the key",
	WillCreate: "will create the resource again",
	WillLeave:  "will leave it as it is",
}

// Forecast says in words what the next apply will do.
func (v Verdict) Forecast() string {
	if v.Kind == Conflict {
		return "depends on which claim is applied last"
	}
	if v.Kind.IsBreach() && v.NextApply == WillSet {
		return "will fix it, if it applies the plan that was last synced"
	}
	if v.Replaces() {
		return "will destroy and recreate the resource in code, since this map cannot be changed in place"
	}
	return cmp.Or(forecasts[v.NextApply], "unknown")
}
