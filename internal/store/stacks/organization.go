package stacks

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Organization is the document of an organization in a hosted service, which each tick asks what has changed.
type Organization struct {
	URL string `json:"url"` // such as "hcp://acme"
	// Prefixes lists the paths under which new stacks are taken in. Stacks that are known are polled anyway.
	Prefixes []string `json:"prefixes,omitempty"`

	// A pass through the service's list can take several ticks. Since is when the last whole pass began.
	// Began and Page belong to the pass that is under way.
	Since time.Time `json:"since"`
	Began time.Time `json:"began,omitzero"`
	Page  string    `json:"page,omitzero"`

	// Failures counts the polls that have failed in a row, and Cause is that of the last.
	Failures int    `json:"failures,omitzero"`
	Cause    string `json:"cause,omitzero"`
	Health

	doc store.Doc
}

// OrganizationURL returns the URL of the organization that a hosted source's URL is in.
func OrganizationURL(url string) string {
	scheme, path, _ := statefile.SplitURL(url)
	name, _, _ := strings.Cut(path, "/")
	return string(scheme) + "://" + name
}

// Exists reports whether the organization was read from the store.
func (o *Organization) Exists() bool { return o.doc.Version != 0 }

// Covers reports whether a stack that is not known yet should be watched.
func (o *Organization) Covers(at statefile.Location) bool {
	return slices.ContainsFunc(o.Prefixes, func(prefix string) bool { return strings.HasPrefix(at.Stack, prefix+"/") })
}

// RepeatPass lets the pass that looks back to since go on, and makes the next one look as far back.
func (o *Organization) RepeatPass(since time.Time) {
	o.Since = since
	isUnderWay := !o.Began.IsZero()
	if isUnderWay {
		o.Began = since
	}
}

// Write returns the write that stores the organization, unless it has changed since it was read.
func (o *Organization) Write() store.Write { return docs.Put(o.doc, o, store.Index{}) }

// Removal returns the write that ends its polling.
func (o *Organization) Removal() store.Write { return docs.Remove(o.doc.Ref) }

// Organization returns the one that has the URL, which is new if the store has none.
func (s *Store) Organization(ctx context.Context, url string) (o *Organization, err error) {
	o = &Organization{}
	doc, err := docs.LoadOrReset(ctx, s.db, docs.Ref(docs.Organizations, url), o)
	o.URL, o.doc = url, doc
	return o, err
}

// Organizations returns all that are polled.
func (s *Store) Organizations(ctx context.Context) (all []*Organization, err error) {
	err = docs.Visit(ctx, s.db, store.Query{Kind: docs.Organizations}, func(doc store.Doc, o *Organization) error {
		o.doc, all = doc, append(all, o)
		return nil
	})
	return all, err
}
