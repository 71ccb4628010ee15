package sentinel

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// tombstoneLife is how long a record outlives its resource and claims. Until then it keeps a late
// event from bringing the resource back, and keeps the sequence of its notices rising.
const tombstoneLife = 30 * 24 * time.Hour

// tagOpen marks the records that have any finding.
const tagOpen = "open"

// record is a resource's document.
type record struct {
	engine.Record
	// Key is the resource's identity, whose digest is the document's ID.
	Key string `json:"key"`
	// Formerly lists the IDs of records that turned out to be this one.
	Formerly []string     `json:"formerly,omitempty"`
	Handle   string       `json:"handle,omitzero"`
	Memory   alert.Memory `json:"memory,omitzero"`

	doc store.Doc
	// also is committed with the record, and late lists findings whose actor has just become known.
	also []store.Write
	late []engine.Finding
}

// UnmarshalJSONFrom corrects what an earlier catalog left: a former type name, and claims on keys
// that only a machine writes.
func (r *record) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	type fields record // without this method
	err := json.UnmarshalDecode(dec, (*fields)(r))
	r.AssetType = catalog.CurrentName(r.AssetType)
	for _, c := range r.Claims {
		for _, m := range c.Maps {
			maps.DeleteFunc(m.Keys, func(key string, _ *ownership.Key) bool { return catalog.MachineOnly(key) })
		}
	}
	return err
}

func decodeRecord(doc store.Doc) (*record, error) {
	r := &record{doc: doc}
	return r, store.Decode(doc, r)
}

// changed reports whether the record differs from its document.
func (r *record) changed() bool {
	return r.doc.Version == 0 || !bytes.Equal(store.Encode(r), r.doc.Body)
}

// write returns the write that stores the record, and false if the store already has it.
func (r *record) write(now time.Time) (store.Write, bool) {
	if r.Live == nil && len(r.Claims) == 0 && len(r.Calls) == 0 && r.Sequence == 0 {
		return store.Write{Op: store.Delete, Doc: r.doc}, r.doc.Version != 0
	}
	w := put(r.doc, r, store.Index{Due: engine.Earliest(r.Due(), r.Memory.Due()), Tags: r.tags()})
	if len(r.Claims) == 0 && (r.Live == nil || r.Live.Deleted) {
		w.Expires = now.Add(tombstoneLife)
	}
	return w, len(r.also) > 0 || !bytes.Equal(w.Body, r.doc.Body)
}

// tags lists each way in which the record can be found without reading all records.
func (r *record) tags() []string {
	var tags []string
	add := func(kind, name string) {
		if name != "" {
			tags = append(tags, tag(kind, name))
		}
	}
	if len(r.Findings)+len(r.Pending) > 0 {
		tags = append(tags, tagOpen)
	}
	add("name", catalog.ShortName(r.Name))
	add("handle", catalog.Identity(r.Handle, catalog.Project(r.Key)))
	if project := catalog.Project(r.Key); catalog.IsProjectNumber(project) {
		add("number", project)
	} else if project != "" {
		add("in", "projects/"+project)
	}
	if r.Live != nil {
		add("uid", r.Live.UID)
		for _, ancestor := range r.Live.Ancestors {
			add("in", ancestor)
		}
	}
	for _, c := range r.Claims {
		add("stack", c.Stack)
		add("name", c.Address)
		add("uid", c.UID)
		if len(r.Pending) > 0 {
			add("pending", c.Stack)
		}
		if !c.PlanExpires.IsZero() {
			add("planned", c.Stack)
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// absorb takes in another record of the same resource, which is deleted as this one is committed.
func (r *record) absorb(other *record) {
	r.Merge(&other.Record)
	r.Handle = cmp.Or(r.Handle, other.Handle)
	if r.Memory.Stream == "" {
		r.Memory.Stream, r.Memory.Positions = other.Memory.Stream, other.Memory.Positions
	}
	for _, k := range other.Memory.Keys {
		if r.Memory.Key(k.Ref) == nil {
			r.Memory.Keys = append(r.Memory.Keys, k)
		}
	}
	const remembered = 4
	r.Formerly = append(r.Formerly[max(0, len(r.Formerly)-remembered):], other.doc.ID)
	r.also = append(r.also, store.Write{Op: store.Delete, Doc: other.doc})
}
