package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// maxCommit keeps a commit well under Firestore's 10 MiB for one request.
const maxCommit = 4 << 20

// markerRef exists while an import is unfinished. Its tag is the digest of the file.
var markerRef = store.Ref{Kind: docs.Settings, ID: "import"}

// ErrNotEmpty means that an import would mix two stores.
var ErrNotEmpty = errors.New("the store is not empty; import into a new SQLite file or a new Firestore database")

// File is an export that has been read to its end and found whole.
type File struct {
	Documents int
	content   io.ReadSeeker
	digest    string
}

// Check reads an export, so that a bad one is refused before anything is written.
func Check(content io.ReadSeeker) (*File, error) {
	hash := sha256.New()
	count, err := read(io.TeeReader(content, hash), func(store.Doc) error { return nil })
	if err != nil {
		return nil, err
	}
	return &File{Documents: count, content: content, digest: hex.EncodeToString(hash.Sum(nil))}, nil
}

// Import writes the file's documents to an empty store. If it is interrupted, importing the same
// file again finishes it.
func (f *File) Import(ctx context.Context, db store.Store, progress func(done int)) error {
	if err := f.begin(ctx, db); err != nil {
		return err
	}
	if err := f.copyTo(ctx, db, progress); err != nil {
		return fmt.Errorf("%w; the store is incomplete until you import the same file again", err)
	}
	return nil
}

// begin marks an empty store as the target of this file.
func (f *File) begin(ctx context.Context, db store.Store) error {
	found, err := db.Get(ctx, markerRef)
	if err != nil {
		return err
	}
	if marker := found[0]; slices.Contains(marker.Tags, f.digest) {
		return nil
	}
	for _, kind := range docs.Kinds {
		if first, err := db.Find(ctx, store.Query{Kind: kind, Limit: 1}); err != nil {
			return err
		} else if len(first) > 0 {
			return ErrNotEmpty
		}
	}
	return db.Commit(ctx, docs.Put(store.Doc{Ref: markerRef}, struct{}{}, store.Index{Tags: []string{f.digest}}))
}

func (f *File) copyTo(ctx context.Context, db store.Store, progress func(done int)) error {
	if _, err := f.content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var writes []store.Write
	var size, done int
	_, err := read(f.content, func(doc store.Doc) error {
		writes, size = append(writes, store.Write{Op: store.Set, Doc: doc}), size+len(doc.Body)
		if len(writes) < docs.PageSize && size < maxCommit {
			return nil
		}
		if err := db.Commit(ctx, writes...); err != nil {
			return err
		}
		done += len(writes)
		writes, size = nil, 0
		progress(done)
		return nil
	})
	if err != nil {
		return err
	}
	return db.Commit(ctx, append(writes, docs.Remove(markerRef))...)
}

// HasUnfinishedImport reports whether the store holds only part of an export.
func HasUnfinishedImport(ctx context.Context, db store.Store) (bool, error) {
	return docs.Exists(ctx, db, markerRef)
}
