package docs

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Format is the version of the documents that this release writes. It reads that and any earlier one.
const Format = 3

// ErrNewerFormat means that a later release wrote a document. It is left as it is.
var ErrNewerFormat = errors.New("it was written by a newer release; upgrade drift-sentinel")

// ErrDamaged means that a document is not what any release wrote.
var ErrDamaged = errors.New("is damaged")

// The bodies are our own, so looking for duplicate names in them would only cost time.
var codec = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Encode returns a document's body. Equal values give equal bytes, so an unchanged document can be
// recognised and not written.
func Encode(v any) []byte {
	body, err := json.Marshal(v, codec)
	if err != nil {
		panic(err) // the stored types are ours, and all can be encoded
	}
	return body
}

// Migrator is a stored type whose form has changed between formats.
type Migrator interface {
	// Migrate completes a value that was decoded from a document of an earlier format. The document
	// itself changes when it is next written.
	Migrate(doc store.Doc) error
}

// Decode fills v from a document, and leaves it alone if the document does not exist.
func Decode(d store.Doc, v any) error {
	if err := DecodeAsIs(d, v); err != nil {
		return err
	}
	isOlderFormat := d.Version != 0 && d.Format < Format
	if m, ok := v.(Migrator); ok && isOlderFormat {
		return m.Migrate(d)
	}
	return nil
}

// DecodeAsIs is Decode without the migration.
func DecodeAsIs(d store.Doc, v any) error {
	switch {
	case d.Version == 0:
		return nil
	case d.Format > Format:
		return fmt.Errorf("%s/%s has format %d, and this release reads %d: %w", d.Kind, d.ID, d.Format, Format, ErrNewerFormat)
	}
	if err := json.Unmarshal(d.Body, v, codec); err != nil {
		return fmt.Errorf("%s/%s %w (%s); restore it from a backup, or delete it and sync and scan again", d.Kind, d.ID, ErrDamaged, damage(err))
	}
	return nil
}

// damage says where a body is wrong. The decoder's own words would quote it.
func damage(err error) string {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Sprintf("unexpected value at byte %d", semantic.ByteOffset)
	}
	return "not valid JSON"
}
