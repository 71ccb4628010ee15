package ownership

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Record is all that is known of one cloud resource: what the cloud last showed, and what each
// stack expects of it. It holds identity and label maps, and nothing else of a state or an asset.
//
// Every value of a key that Sensitive matches is redacted, wherever in the record it stands.
type Record struct {
	// Name is spelled as the feed spells it, or as the state does until the feed has spoken.
	Name      string   `json:"name"`
	AssetType string   `json:"asset_type"`
	Live      *Live    `json:"live,omitzero"`    // nil until the resource is observed
	Claims    []*Claim `json:"claims,omitempty"` // ordered by stack, then address
	// Handovers outlive the claims that they come from.
	Handovers []Handover `json:"bequests,omitempty"`
	// Sensitive only grows: a redacted value cannot be compared with a clear one again.
	Sensitive map[Field]Patterns `json:"sensitive,omitempty"`
}

// Claim is one resource in one stack's code. Its address is a description, never an identity.
type Claim struct {
	Stack   string `json:"stack"`
	Address string `json:"address"`
	Block   string `json:"block,omitzero"`
	// FormerBlock is the block's name before a rename, under which the code was last read.
	FormerBlock string `json:"former_block,omitzero"`
	Tool        Tool   `json:"tool"`
	UID         string `json:"uid,omitzero"`
	Imported    bool   `json:"imported,omitzero"`
	Inline      bool   `json:"inline,omitzero"` // as in Declaration
	Maps        []*Map `json:"maps,omitempty"`

	// Await is set when a state brings back a resource that the cloud last showed as deleted.
	Await *Await `json:"await,omitzero"`
	// Planned means that only a plan has made this claim, and Leaving that a plan would delete its resource.
	Planned bool `json:"planned,omitzero"`
	Leaving bool `json:"leaving,omitzero"`
	// PlanExpires is when Planned, Leaving and the keys' proposals lapse.
	PlanExpires time.Time `json:"plan_expires,omitzero"`
}

// Map is a claim on one of the resource's maps.
type Map struct {
	Field  Field           `json:"field"`
	Traits Traits          `json:"traits,omitzero"`
	Ignore Ignore          `json:"ignore,omitzero"`
	Keys   map[string]*Key `json:"keys,omitempty"`
	// Seen is the live map as the last state had it, or nil when no state has told.
	Seen     Labels `json:"seen,omitzero"`
	SeenMark string `json:"seen_mark,omitzero"`
	// Unknown is true until some file tells which keys are owned.
	Unknown bool `json:"unknown,omitzero"`
}

// Key is what one claim knows about one key. The key is owned while Expected is present.
type Key struct {
	Owner    Owner `json:"owner,omitzero"`
	Expected Slot  `json:"expected,omitzero"`
	// State and Unsent are what the last state said. They differ from Expected after a refresh
	// has copied drift into the state.
	State  Slot `json:"state,omitzero"`
	Unsent bool `json:"unsent,omitzero"`
	// Restored means that a plan has shown the tool putting this key back after its removal.
	Restored bool       `json:"restored,omitzero"`
	Proposal *Proposal  `json:"proposal,omitzero"`
	Await    *Await     `json:"await,omitzero"`
	Replaced []Replaced `json:"replaced,omitempty"`
	// BeforePlan is what was expected until a plan adopted the live value. That plan may never be
	// applied, so it stays acceptable until a state or another plan has spoken.
	BeforePlan *Expectation `json:"displaced,omitzero"`
	// Opaque means that the key is owned, and no state has shown its value.
	Opaque bool `json:"opaque,omitzero"`
	// Inherited means that Expected comes from the stack that had the resource before.
	Inherited bool `json:"inherited,omitzero"`
}

// Expectation is what some code wants of a key.
type Expectation struct {
	Want  Slot  `json:"want,omitzero"`
	Owner Owner `json:"owner,omitzero"`
}

// Await marks an expectation that changed while the cloud still showed what it showed before.
type Await struct {
	Since time.Time `json:"since"`
	// Written is when the state was written, if known. An older event cannot contradict it.
	Written time.Time `json:"written,omitzero"`
}

// Replaced is an expectation that a state has superseded. A late event may still show it.
type Replaced struct {
	Slot Slot      `json:"slot,omitzero"`
	At   time.Time `json:"at"`
}

// How much is remembered of superseded expectations, for each key.
const (
	replacedFor = 24 * time.Hour
	maxReplaced = 8
)

// Map returns the claim on a field, or nil.
func (c *Claim) Map(field Field) *Map {
	for _, m := range c.Maps {
		if m.Field == field {
			return m
		}
	}
	return nil
}

// Key returns what is known about a key, which may be nothing. The result is for reading only.
func (m *Map) Key(name string) Key {
	if k := m.Keys[name]; k != nil {
		return *k
	}
	return Key{}
}

// Enforces reports whether an apply would remove keys that the code does not declare.
func (m *Map) Enforces() bool {
	return m.Traits.Authoritative && !m.Unknown && (!m.Traits.OnlyIfSet || m.ownsAny())
}

func (m *Map) ownsAny() bool {
	for _, k := range m.Keys {
		if k.Expected.Present && !k.Inherited || k.Opaque {
			return true
		}
	}
	return false
}

// OwnsAny reports whether the claim expects any key at all.
func (c *Claim) OwnsAny() bool { return slices.ContainsFunc(c.Maps, (*Map).ownsAny) }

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
	for name, k := range m.Keys {
		owned := k.Expected.Present || k.State.Present || k.Unsent || k.Opaque
		if !owned && k.Proposal == nil && k.Await == nil && k.BeforePlan == nil && len(k.Replaced) == 0 {
			delete(m.Keys, name)
		}
	}
}

// Stacks returns the names of the stacks that claim the resource, in order.
func (r *Record) Stacks() []string {
	var stacks []string
	for _, c := range r.Claims {
		stacks = append(stacks, c.Stack)
	}
	return slices.Compact(stacks)
}

// DecidingClaims returns the claims that say what is expected. An inline block only mirrors an asset
// that has a resource of its own, and goes stale whenever that resource is applied.
func (r *Record) DecidingClaims() []*Claim {
	inline := func(c *Claim) bool { return c.Inline }
	direct := func(c *Claim) bool { return !c.Inline }
	if slices.ContainsFunc(r.Claims, inline) && slices.ContainsFunc(r.Claims, direct) {
		return slices.DeleteFunc(slices.Clone(r.Claims), inline)
	}
	return r.Claims
}

// Fields returns, in order, the maps that a claim or the cloud has.
func (r *Record) Fields() (fields []Field) {
	for _, c := range r.Claims {
		for _, m := range c.Maps {
			fields = append(fields, m.Field)
		}
	}
	if r.Live != nil {
		fields = slices.AppendSeq(fields, maps.Keys(r.Live.Maps))
	}
	slices.SortFunc(fields, Field.Compare)
	return slices.Compact(fields)
}

// Expected returns what the code says a key should be. Drift does not move it.
func (r *Record) Expected(ref Ref) Slot {
	for _, c := range r.DecidingClaims() {
		if m := c.Map(ref.Field); m != nil && m.Key(ref.Key).Expected.Present {
			return m.Key(ref.Key).Expected
		}
	}
	return Slot{}
}

// Forget drops every claim of a stack.
func (r *Record) Forget(stack string) {
	r.Claims = slices.DeleteFunc(r.Claims, func(c *Claim) bool { return c.Stack == stack })
}

// Expire drops what time has ended: plans that were never applied, and old replaced values.
func (r *Record) Expire(now time.Time) {
	r.withdraw(func(c *Claim) bool { return !c.PlanExpires.IsZero() && !now.Before(c.PlanExpires) })
	r.Handovers = slices.DeleteFunc(r.Handovers, func(b Handover) bool { return !now.Before(b.Until) })
	r.eachKey(func(_ *Map, _ string, k *Key) {
		k.Replaced = slices.DeleteFunc(k.Replaced, func(old Replaced) bool { return now.Sub(old.At) > replacedFor })
	})
}

// Merge takes in a record that has turned out to describe the same resource.
func (r *Record) Merge(other *Record) {
	for field, keys := range other.Sensitive {
		r.markSensitive(field, keys)
	}
	if other.Live != nil && (r.Live == nil || other.Live.Time.After(r.Live.Time)) {
		r.Live, other.Live = other.Live, r.Live
		r.Name = other.Name
	}
	if other.Live != nil {
		r.Live.Proven = union(r.Live.Proven, other.Live.Proven)
	}
	if r.Name == "" {
		r.Name = other.Name
	}
	if r.AssetType == "" {
		r.AssetType = other.AssetType
	}
	for _, c := range other.Claims {
		if !slices.ContainsFunc(r.Claims, func(own *Claim) bool { return compareClaims(own, c) == 0 }) {
			r.Claims = append(r.Claims, c)
		}
	}
	slices.SortStableFunc(r.Claims, compareClaims)
	r.redactAll()
}

func compareClaims(a, b *Claim) int {
	if a.Stack != b.Stack {
		return strings.Compare(a.Stack, b.Stack)
	}
	return strings.Compare(a.Address, b.Address)
}

// eachKey visits every key of every claim, and then drops the keys that no longer say anything.
func (r *Record) eachKey(visit func(m *Map, name string, k *Key)) {
	for _, c := range r.Claims {
		for _, m := range c.Maps {
			for name, k := range m.Keys {
				visit(m, name, k)
			}
			m.tidy()
		}
	}
}

func union[S ~[]E, E ~string](a, b S) S {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
