// Package backup copies a whole store to a file of JSON lines, and such a file into an empty store.
//
// The file has a header, a line for each document, and a footer that counts them.
package backup

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// layout is the version of the file's own form. Each document carries its own format.
const layout = 1

// codec keeps a document's body byte for byte.
var codec = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

type header struct {
	Layout int       `json:"drift_sentinel_export"`
	Time   time.Time `json:"time"`
}

type footer struct {
	Documents *int `json:"documents"`
}

type document struct {
	Kind    store.Kind     `json:"kind"`
	ID      string         `json:"id"`
	Format  int            `json:"format"`
	Due     time.Time      `json:"due,omitzero"`
	Tags    []string       `json:"tags,omitempty"`
	Expires time.Time      `json:"expires,omitzero"`
	Body    jsontext.Value `json:"body,omitzero"`
	// Damaged takes the place of a Body that is not JSON, so that an export loses nothing.
	Damaged *[]byte `json:"damaged,omitzero"`
}

func documentOf(doc store.Doc) document {
	d := document{Kind: doc.Kind, ID: doc.ID, Format: doc.Format, Due: doc.Due.UTC(), Tags: doc.Tags, Expires: doc.Expires.UTC()}
	if body := jsontext.Value(doc.Body); body.IsValid(codec) {
		d.Body = body
	} else {
		d.Damaged = &doc.Body
	}
	return d
}

func (d document) stored() store.Doc {
	doc := store.Doc{
		Ref: store.Ref{Kind: d.Kind, ID: d.ID}, Format: d.Format, Body: d.Body,
		Index: store.Index{Due: d.Due, Tags: d.Tags, Expires: d.Expires},
	}
	if d.Damaged != nil {
		doc.Body = *d.Damaged
	}
	return doc
}
