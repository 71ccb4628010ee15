package ownership

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Basis is what an expectation rests on.
type Basis string

// The bases. The first three are the code's own word. A state may have taken in drift.
const (
	OnPlan       Basis = "plan"
	OnApply      Basis = "apply"
	OnCode       Basis = "code"
	OnState      Basis = "state"
	OnFirstState Basis = "first-state"
)

func (b Basis) isIntent() bool { return b == OnPlan || b == OnApply || b == OnCode }

// confirmedBy returns the basis of an expectation that later evidence agrees with.
func (b Basis) confirmedBy(later Basis) Basis {
	strengthens := later.isIntent() && !b.isIntent()
	if strengthens || b == "" {
		return later
	}
	return b
}

// Claim is one resource in one stack's code. Its address is a description, never an identity.
type Claim struct {
	Stack   string `json:"stack"`
	Address string `json:"address"`
	Block   string `json:"block,omitzero"`
	// FormerBlock is the block's name before a rename, under which the code was last read.
	FormerBlock string `json:"former_block,omitzero"`
	Tool        Tool   `json:"tool"`
	Workspace   string `json:"workspace,omitzero"` // as in File
	UID         string `json:"uid,omitzero"`
	Imported    bool   `json:"imported,omitzero"`
	Inline      bool   `json:"inline,omitzero"` // as in Declaration
	Maps        []*Map `json:"maps,omitempty"`
	// Line is where the code declares the resource, if that is known.
	Line Line `json:"line,omitzero"`
	// Basis is that of the resource's existence, and of the absence of the keys that it does not declare.
	Basis Basis `json:"basis,omitzero"`
	// Dropped means that a refresh found the resource deleted and took it out of the state.
	Dropped bool `json:"dropped,omitzero"`
	// Unadopted means that the code is known to have the dropped resource still.
	Unadopted bool `json:"unadopted,omitzero"`

	// Planned means that only a plan has made this claim, and Leaving that a plan would delete its resource.
	Planned bool `json:"planned,omitzero"`
	Leaving bool `json:"leaving,omitzero"`
	// PlanExpires is when Planned, Leaving and the keys' proposals end.
	PlanExpires time.Time `json:"plan_expires,omitzero"`
}

// Map is a claim on one of the resource's maps.
type Map struct {
	Field  label.Field     `json:"field"`
	Traits Traits          `json:"traits,omitzero"`
	Ignore Ignore          `json:"ignore,omitzero"`
	Keys   map[string]*Key `json:"keys,omitempty"`
	// Unignored lists keys that the tool has changed although the code, as it was last read, ignores them.
	Unignored []string `json:"unignored,omitempty"`
	// CodeHasAllKeys means that every key which the code declares has its CodeIntent.
	CodeHasAllKeys bool `json:"code_has_all_keys,omitzero"`
	// Seen is the live map as the last state had it, or nil when no state has told.
	Seen     label.Labels `json:"seen,omitzero"`
	SeenMark string       `json:"seen_mark,omitzero"`
	// Unknown is true until some file tells which keys are owned.
	Unknown bool `json:"unknown,omitzero"`
}

// Key is what one claim knows about one key. The key is owned while Expected is present.
type Key struct {
	Owner    label.Owner `json:"owner,omitzero"`
	Expected label.Slot  `json:"expected,omitzero"`
	Basis    Basis       `json:"basis,omitzero"`
	// State and Unsent are what the last state said. They differ from Expected after a refresh
	// has copied drift into the state.
	State  label.Slot `json:"state,omitzero"`
	Unsent bool       `json:"unsent,omitzero"`
	// Unadopted means that State differs from Expected, and is known not to be the code's: only a known
	// refresh copied it, or a plan or a known apply has spoken for the key since.
	Unadopted bool `json:"unadopted,omitzero"`
	// Restored means that a plan has shown the tool putting this key back after its removal.
	Restored bool       `json:"restored,omitzero"`
	Proposal *Proposal  `json:"proposal,omitzero"`
	Code     CodeIntent `json:"code,omitzero"`
	// BeforePlan is what was expected until a plan adopted the live value. That plan may never be
	// applied, so it stays acceptable until a state or another plan says otherwise.
	BeforePlan *Expectation `json:"displaced,omitzero"`
	// Opaque means that the key is owned, and no state has shown its value.
	Opaque bool `json:"opaque,omitzero"`
	// Inherited means that Expected comes from the stack that had the resource before.
	Inherited bool `json:"inherited,omitzero"`
}

// MayBeAdopted reports whether the code may want what the state holds, and no longer what is expected.
// An apply of code that adopts an edit writes the same state as a refresh that copies it.
func (k Key) MayBeAdopted() bool { return k.State != k.Expected && !k.Unadopted }

// ruleOutAdoption notes that Expected is the code's word, whatever the state holds.
func (k *Key) ruleOutAdoption() { k.Unadopted = k.State != k.Expected }

// Expectation is what some code wants of a key.
type Expectation struct {
	Want  label.Slot  `json:"want,omitzero"`
	Owner label.Owner `json:"owner,omitzero"`
}

// expect makes a value the expectation.
func (k *Key) expect(want label.Slot, owner label.Owner, basis Basis) {
	if k.Proposal != nil && k.Proposal.Want == want {
		k.Proposal = nil
	}
	if k.Expected != want {
		k.Expected, k.Basis = want, ""
	}
	k.Owner, k.Basis, k.BeforePlan, k.Inherited = owner, k.Basis.confirmedBy(basis), nil, false
	if !want.Present {
		k.Owner, k.Restored = "", false
	}
}

// Map returns the claim on a field, or nil.
func (c *Claim) Map(field label.Field) *Map {
	for _, m := range c.Maps {
		if m.Field == field {
			return m
		}
	}
	return nil
}

// ownsAny reports whether the claim expects any key at all.
func (c *Claim) ownsAny() bool { return slices.ContainsFunc(c.Maps, (*Map).ownsAny) }

// IsBareImport reports whether the resource was imported, and nothing has told yet what its code declares.
func (c *Claim) IsBareImport() bool { return c.Imported && !c.ownsAny() }

// DeletionMayBeAdopted reports whether the code may have dropped the resource, as its state has.
func (c *Claim) DeletionMayBeAdopted() bool { return c.Dropped && !c.Unadopted }

// planHasExpired reports whether the claim has a plan that was not applied in time.
func (c *Claim) planHasExpired(now time.Time) bool {
	return !c.PlanExpires.IsZero() && !now.Before(c.PlanExpires)
}

func (c *Claim) clone() *Claim {
	copied := *c
	copied.Maps = nil
	for _, original := range c.Maps {
		m := *original
		m.Keys = nil
		for name, k := range original.Keys {
			*m.edit(name) = *k
		}
		copied.Maps = append(copied.Maps, &m)
	}
	return &copied
}

func compareClaims(a, b *Claim) int {
	return cmp.Or(strings.Compare(a.Stack, b.Stack), strings.Compare(a.Address, b.Address))
}

// Key returns what is known about a key, which may be nothing. The result is for reading only.
func (m *Map) Key(name string) Key {
	if k := m.Keys[name]; k != nil {
		return *k
	}
	return Key{}
}

// Enforces reports whether an apply would remove keys that the code does not declare.
func (m *Map) Enforces() bool { return m.Traits.Authoritative && !m.Unknown && !m.onlyMirrors() }

// onlyMirrors reports whether the provider copies the cloud into this map, because the code leaves it empty.
func (m *Map) onlyMirrors() bool { return m.Traits.OnlyIfSet && !m.ownsAny() }

func (m *Map) ownsAny() bool {
	for _, k := range m.Keys {
		declared := k.Expected.Present && !k.Inherited
		if declared || k.Opaque {
			return true
		}
	}
	return false
}

// edit returns the key for writing. tidy drops it again if it ends up saying nothing.
func (m *Map) edit(name string) *Key {
	if m.Keys == nil {
		m.Keys = map[string]*Key{}
	}
	if m.Keys[name] == nil {
		m.Keys[name] = &Key{}
	}
	return m.Keys[name]
}

func (m *Map) tidy() {
	maps.DeleteFunc(m.Keys, func(_ string, k *Key) bool {
		inState := k.State.Present || k.Unsent || k.Opaque
		inPlan := k.Proposal != nil || k.BeforePlan != nil
		inCode := k.Code.Want.Present || k.Code.BeforeAdoption != nil
		return !k.Expected.Present && !inState && !inPlan && !inCode
	})
	if len(m.Keys) == 0 {
		m.Keys = nil
	}
}
