package stacks

import (
	"bytes"
	"context"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// BlockIgnores is the document that holds the ignore_changes of one block of a stack's code.
type BlockIgnores struct {
	Block string                           `json:"block"`
	Maps  map[label.Field]ownership.Ignore `json:"maps"`
}

// Ignores returns what the stack's code was last read to ignore.
func (s *Store) Ignores(ctx context.Context, stack string) (ownership.Ignores, error) {
	ignores := ownership.Ignores{}
	q := store.Query{Kind: docs.Ignores, Tag: docs.Tag("stack", stack)}
	return ignores, docs.Visit(ctx, s.db, q, func(_ store.Doc, b *BlockIgnores) error {
		ignores[b.Block] = b.Maps
		return nil
	})
}

// ReplaceIgnores writes the blocks that have changed, and removes those that are gone.
func (s *Store) ReplaceIgnores(ctx context.Context, stack string, ignores ownership.Ignores) error {
	old, err := s.Ignores(ctx, stack)
	if err != nil {
		return err
	}
	ref := func(block string) store.Ref { return docs.Ref(docs.Ignores, stack+"\x00"+block) }
	index := store.Index{Tags: []string{docs.Tag("stack", stack)}}
	var writes []store.Write
	for block, fields := range ignores {
		if !bytes.Equal(docs.Encode(fields), docs.Encode(old[block])) {
			writes = append(writes, docs.Set(ref(block), BlockIgnores{block, fields}, index))
		}
	}
	for block := range old {
		if _, kept := ignores[block]; !kept {
			writes = append(writes, docs.Remove(ref(block)))
		}
	}
	return docs.CommitAll(ctx, s.db, writes)
}
