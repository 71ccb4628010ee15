package stacks

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// maxPageBytes is how full a page of instances gets. An instance that is larger by itself is left out, and so is unknown.
const maxPageBytes = 512 << 10

// Code is what a stack keeps of the last evaluation of its code.
type Code struct {
	iac.Revision
	Read time.Time `json:"read"`
	// IsApplied means that the revision was read as a baseline.
	IsApplied bool `json:"applied,omitzero"`
	// Trusted lists the variables that a state has shown to be set as they seem.
	Trusted []iac.Variable `json:"trusted,omitempty"`
	iac.KeyCount
}

// CodePage is the document that holds some of the instances of a stack's code.
type CodePage struct {
	Instances iac.Instances `json:"instances"`
}

func pagesOf(stack string) store.Query {
	return store.Query{Kind: docs.Code, Tag: docs.Tag("stack", stack), Limit: 16}
}

// Instances returns what the stack's code was last evaluated to.
func (s *Store) Instances(ctx context.Context, stack string) (iac.Instances, error) {
	all := iac.Instances{}
	return all, docs.Visit(ctx, s.db, pagesOf(stack), func(_ store.Doc, page *CodePage) error {
		maps.Copy(all, page.Instances)
		return nil
	})
}

// ReplaceInstances writes the pages that have changed, and removes those that are left over.
func (s *Store) ReplaceInstances(ctx context.Context, stack string, instances iac.Instances) error {
	old := map[store.Ref][]byte{}
	for page, err := range store.Pages(ctx, s.db, pagesOf(stack)) {
		if err != nil {
			return err
		}
		for _, doc := range page {
			old[doc.Ref] = doc.Body
		}
	}
	var writes []store.Write
	for i, page := range paginate(instances) {
		w := docs.Set(docs.Ref(docs.Code, fmt.Sprint(stack, "\x00", i)), page, store.Index{Tags: []string{docs.Tag("stack", stack)}})
		if !bytes.Equal(w.Body, old[w.Ref]) {
			writes = append(writes, w)
		}
		delete(old, w.Ref)
	}
	for ref := range old {
		writes = append(writes, docs.Remove(ref))
	}
	return docs.CommitAll(ctx, s.db, writes)
}

func paginate(instances iac.Instances) (pages []CodePage) {
	room := 0
	for _, address := range slices.Sorted(maps.Keys(instances)) {
		size := len(address) + len(docs.Encode(instances[address]))
		if size > maxPageBytes {
			continue
		}
		if size > room {
			pages, room = append(pages, CodePage{iac.Instances{}}), maxPageBytes
		}
		pages[len(pages)-1].Instances[address] = instances[address]
		room -= size
	}
	return pages
}
