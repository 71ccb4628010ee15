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
	switch err := f.copyTo(ctx, db, progress); {
	case errors.Is(err, store.ErrConflict):
		return fmt.Errorf(`another import of this file is writing to the store, or has finished; "doctor" tells which: %w`, err)
	case err != nil:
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
	switch marker := found[0]; {
	case slices.Contains(marker.Tags, f.digest):
		return nil
	case marker.Version != 0:
		return fmt.Errorf("an import of another file has not finished, so %w", ErrNotEmpty)
	}
	if err := checkEmpty(ctx, db); err != nil {
		return err
	}
	if err := db.Commit(ctx, docs.Put(store.Doc{Ref: markerRef}, struct{}{}, store.Index{Tags: []string{f.digest}})); err != nil {
		return err
	}
	// A server may have written between the check and the marker, and have acknowledged what it wrote.
	if err := checkEmpty(ctx, db); err != nil {
		return errors.Join(err, db.Commit(context.WithoutCancel(ctx), docs.Remove(markerRef)))
	}
	return nil
}

// checkEmpty returns ErrNotEmpty if the store has anything but the marker.
func checkEmpty(ctx context.Context, db store.Store) error {
	for _, kind := range docs.Kinds {
		first, err := db.Find(ctx, store.Query{Kind: kind, Limit: 2})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(first, func(doc store.Doc) bool { return doc.Ref != markerRef }) {
			return ErrNotEmpty
		}
	}
	return nil
}

func (f *File) copyTo(ctx context.Context, db store.Store, progress func(done int)) error {
	if _, err := f.content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var pending docs.WriteSet
	done := 0
	commit := func() error {
		writes := pending.Take()
		// Once another run of this import has finished, the store is in use and must be left alone.
		if err := db.Commit(ctx, append(writes, store.Write{Op: store.Require, Doc: store.Doc{Ref: markerRef}})...); err != nil {
			return err
		}
		done += len(writes)
		progress(done)
		return nil
	}
	_, err := read(f.content, func(doc store.Doc) error {
		w := store.Write{Op: store.Set, Doc: doc}
		if !pending.HasRoomFor(w) {
			if err := commit(); err != nil {
				return err
			}
		}
		pending.Add(w)
		return nil
	})
	if err != nil {
		return err
	}
	if err := commit(); err != nil {
		return err
	}
	return db.Commit(ctx, docs.Remove(markerRef))
}
