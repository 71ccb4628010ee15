// Package synthetic makes up an estate of any number of buckets, as Terraform and Cloud Asset would
// describe it. A bucket is known by its index.
package synthetic

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Where the buckets are, and what they are.
const (
	Project       = "demo"
	ProjectNumber = "1234"
	Scope         = "organizations/99"
	AssetType     = "storage.googleapis.com/Bucket"
)

// Created is when every bucket was made.
var Created = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

// Bucket is one bucket at one moment.
type Bucket struct {
	Index   int
	Drifted bool // someone has changed its env label
	Updated time.Time
}

// Applied returns a bucket as Terraform left it.
func Applied(index int) Bucket { return Bucket{Index: index, Updated: Created} }

// Listed returns a bucket as an inventory shows it. One in a hundred has drifted.
func Listed(index int) Bucket {
	if index%100 == 0 {
		return Applied(index).Relabelled()
	}
	return Applied(index)
}

// Drifted returns how many of the first n buckets are Listed with drift.
func Drifted(n int) int { return (n + 99) / 100 }

// Touched returns the bucket after a change to something other than its labels.
func (b Bucket) Touched() Bucket {
	b.Updated = b.Updated.Add(time.Hour)
	return b
}

// At returns the bucket with its last change dated at t. An edit must be later than the state that it contradicts.
func (b Bucket) At(t time.Time) Bucket {
	b.Updated = t.UTC()
	return b
}

// Relabelled returns the bucket after its env label has drifted, or has been put back.
func (b Bucket) Relabelled() Bucket {
	b.Drifted = !b.Drifted
	return b.Touched()
}

// Name returns the bucket's own name.
func (b Bucket) Name() string { return fmt.Sprintf("bucket-%d", b.Index) }

// AssetName returns its full resource name.
func (b Bucket) AssetName() string { return "//storage.googleapis.com/" + b.Name() }

// Ancestors returns its project and organization.
func (Bucket) Ancestors() []string { return []string{"projects/" + ProjectNumber, Scope} }

// declared returns the labels in the resource's code.
func (b Bucket) declared() map[string]string {
	return map[string]string{"team": fmt.Sprintf("team-%d", b.Index%50), "cost-center": fmt.Sprintf("cc-%d", b.Index%500)}
}

// Labels returns its live labels: those of its code, a provider default and the provider's own.
func (b Bucket) Labels() map[string]string {
	labels := b.declared()
	labels["env"], labels["goog-terraform-provisioned"] = "prod", "true"
	if b.Drifted {
		labels["env"] = "dev"
	}
	return labels
}

// WriteState writes the Terraform state of the first n buckets, with that serial.
func WriteState(w io.Writer, n, serial int) error { return WriteStateFrom(w, 0, n, serial) }

// WriteStateFrom is WriteState for the n buckets from an index on, which have a lineage of their own.
func WriteStateFrom(w io.Writer, first, n, serial int) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, stateHead, serial, first)
	for i := range n {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		b := Applied(first + i)
		fmt.Fprintf(out, stateInstance, i, b.Name(), indented(b.declared()), indented(b.Labels()))
	}
	fmt.Fprint(out, stateTail)
	return out.Flush()
}

// WriteExport writes a Cloud Asset export of the first n buckets, as they are Listed.
func WriteExport(w io.Writer, n int) error {
	out := bufio.NewWriter(w)
	for i := range n {
		fmt.Fprintln(out, Listed(i).Asset())
	}
	return out.Flush()
}

// Asset returns the bucket as Cloud Asset's JSON.
func (b Bucket) Asset() string {
	return fmt.Sprintf(asset, b.Name(), encode(b.Labels()), b.Updated.Format(time.RFC3339Nano))
}

// Change returns the feed's message about a change to a bucket.
func Change(before, after Bucket) []byte {
	return fmt.Appendf(nil, `{"asset":%s,"priorAsset":%s,"priorAssetState":"PRESENT","window":{"startTime":%q}}`,
		after.Asset(), before.Asset(), after.Updated.Format(time.RFC3339Nano))
}

// Audit returns the audit entry of the call that last updated the bucket.
func (b Bucket) Audit() []byte {
	return fmt.Appendf(nil, auditEntry, b.Name(), b.Updated.Format(time.RFC3339Nano))
}

// Push returns the body in which Pub/Sub pushes a message.
func Push(data []byte) []byte { return fmt.Appendf(nil, push, encode(data)) }

func encode(v any) []byte {
	text, _ := json.Marshal(v) // bytes and maps of strings cannot fail
	return text
}

func indented(labels map[string]string) []byte {
	text, _ := json.MarshalIndent(labels, "            ", "  ")
	return text
}
