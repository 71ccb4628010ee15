// Package store is the contract between the use cases and a database: versioned documents, atomic
// conditional commits, and three kinds of query. What the documents mean is the caller's business,
// which keeps each implementation small and lets one suite (storetest) prove them alike.
package store

import (
	"context"
	"errors"
	"time"
)

// Store keeps documents. Its methods are safe for concurrent use, also across processes.
type Store interface {
	// Get returns one document for each ref, in order. One that does not exist has Version zero.
	Get(ctx context.Context, refs ...Ref) ([]Doc, error)
	// Commit makes all of the writes or none. It returns ErrConflict if a condition does not hold.
	Commit(ctx context.Context, writes ...Write) error
	// Find returns one page of documents.
	Find(ctx context.Context, q Query) ([]Doc, error)
	// Sweep deletes expired documents, where the database does not do so itself. Until they are
	// deleted they can still be read.
	Sweep(ctx context.Context, now time.Time) error
	Close() error
}

// Errors that callers tell apart.
var (
	ErrConflict = errors.New("another writer got there first")
	ErrTooLarge = errors.New("the record would be larger than 1 MB")
)

// MaxBody leaves room for the other fields within Firestore's 1 MiB.
const MaxBody = 1_000_000

// MaxCommit bounds the Size of a commit of many documents. Firestore takes 10 MiB, and its emulator 4.
const MaxCommit = 3 << 20

// Kind is a collection of documents.
type Kind string

// Ref names a document. An ID is short, and holds only letters, digits and hyphens.
type Ref struct {
	Kind Kind
	ID   string
}

// Version changes whenever a document does. Zero means that it does not exist.
type Version int64

// Doc is a document. Times are kept to the microsecond.
type Doc struct {
	Ref
	Version Version
	Format  int
	Body    []byte
	Index
}

// Index is all that a query can see of a document. Each part may be zero.
type Index struct {
	Due     time.Time
	Tags    []string
	Expires time.Time
}

// Op is what a Write does, and under which condition.
type Op int

// The operations.
const (
	// Put writes the document if its Version is still the stored one.
	Put Op = iota
	// Set writes the document, whatever is stored.
	Set
	// Delete removes the document if its Version is still the stored one, or in any case if that is zero.
	Delete
	// Require changes nothing, but the commit fails unless the document exists.
	Require
)

// Write is one part of a commit. A commit writes a document at most once.
type Write struct {
	Op Op
	Doc
}

// Size estimates the bytes that a write takes in a request.
func (w Write) Size() int {
	const nameAndFields = 512
	size := nameAndFields + len(w.Body)
	for _, tag := range w.Tags {
		const framing = 8
		size += framing + len(tag)
	}
	return size
}

// Size estimates the bytes of a commit.
func Size(writes []Write) (size int) {
	for _, w := range writes {
		size += w.Size()
	}
	return size
}

// Query selects documents of one kind: those that are due, in order of Due; or those with a tag,
// or all, in order of ID. Every query costs what it returns, however many documents there are.
type Query struct {
	Kind  Kind
	DueBy time.Time
	Tag   string
	// AnyTag takes the place of Tag, and has at most MaxTags entries.
	AnyTag []string
	// After continues from the last document of the previous page.
	After Cursor
	Limit int
	// MaxBytes, if set, ends the page with the document that brings its bodies to that size.
	MaxBytes int
}

// MaxTags is how many values Firestore takes in one filter.
const MaxTags = 30

// Cursor is a place in a query's order.
type Cursor struct {
	Due time.Time
	ID  string
}

// CheckSizes is for implementations, so that all refuse the same writes.
func CheckSizes(writes []Write) error {
	for _, w := range writes {
		storesBody := w.Op == Put || w.Op == Set
		if storesBody && len(w.Body) > MaxBody {
			return ErrTooLarge
		}
	}
	return nil
}
