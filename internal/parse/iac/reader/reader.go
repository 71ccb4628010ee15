// Package reader reads any state or plan, telling the formats apart by content.
package reader

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/pulumi"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/terraform"
	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// ErrUnrecognised reports well-formed JSON that is neither a state nor a plan, which a walk through
// a directory may skip.
var ErrUnrecognised = errors.New("not a Terraform, OpenTofu or Pulumi state or plan")

const exportAdvice = "use the output of `terraform state pull`, `terraform show -json`, `pulumi stack export` or `pulumi preview --json`"

// A format is offered every top-level member, since their order is not fixed and any of them may
// be the one that identifies the format.
type format interface {
	// ReadMember reads the member's value if it belongs to the format.
	ReadMember(s *jsonwalk.Stream, name string)
	// Recognises reports whether a document with these members is of the format.
	Recognises(members map[string]bool) bool
	// Document returns what was read. Every format has a "version", so the caller reads it.
	Document(version string) (*iac.Document, error)
}

// Read reads one state or plan from raw bytes, which may be compressed, UTF-16 or part of a CI log.
// Its errors give the cause and the fix, but neither the file's name nor any of its values.
func Read(r io.Reader) (*iac.Document, error) {
	docs, err := read(r, 1)
	if err != nil {
		return nil, err
	}
	return docs[0], nil
}

// ReadAll is Read for a file that may have several, as "terragrunt run --all show -json" prints them.
func ReadAll(r io.Reader) ([]*iac.Document, error) { return read(r, math.MaxInt) }

func read(r io.Reader, most int) (docs []*iac.Document, _ error) {
	text, err := input.Decode(r)
	if err != nil {
		return nil, err
	}
	defer text.Close()

	body, err := findJSON(text)
	for hasMore := err == nil; hasMore; {
		if len(docs) == most {
			return nil, errSecond
		}
		var doc *iac.Document
		doc, hasMore, err = readNext(&body)
		if err != nil && len(docs) > 0 {
			return nil, fmt.Errorf("its document %d: %w", len(docs)+1, err)
		}
		docs = append(docs, doc)
	}
	if err != nil {
		return nil, err
	}
	return docs, nil
}

// readNext reads a document, and reports whether another follows.
func readNext(b *body) (_ *iac.Document, hasMore bool, _ error) {
	s := jsonwalk.NewStream(b)
	f, version, err := readMembers(s)
	if err != nil {
		return nil, false, err
	}
	hasMore, err = b.skipToNext(s.Buffered())
	if err != nil {
		return nil, false, err
	}
	doc, err := f.Document(version)
	if err != nil {
		return nil, false, err
	}
	if err := s.Mismatch(); err != nil {
		return nil, false, fmt.Errorf("the file is damaged: %w; export it again", err)
	}
	return doc, hasMore, nil
}

func readMembers(s *jsonwalk.Stream) (f format, version string, err error) {
	formats := []format{new(terraform.File), new(pulumi.File)}
	members := map[string]bool{}
	for raw := range s.Members() {
		name := string(raw)
		members[name] = true
		if name == "version" {
			version = s.Node(jsonwalk.Shape{}).Text
		}
		for _, f := range formats {
			f.ReadMember(s, name)
		}
	}
	if err := s.Err(); err != nil {
		return nil, "", err
	}
	for _, f := range formats {
		if f.Recognises(members) {
			return f, version, nil
		}
	}
	return nil, "", unrecognised(members)
}

// unrecognised names the files that are most often mistaken for a state or a plan.
func unrecognised(members map[string]bool) error {
	switch {
	case members["@level"]:
		return fmt.Errorf("%w: this is the progress log of a `-json` run; use `terraform plan -out=tfplan`, then `terraform show -json tfplan`", ErrUnrecognised)
	case members["backend"] && members["version"]:
		return fmt.Errorf("%w: this only records where the backend is; use the output of `terraform state pull`", ErrUnrecognised)
	}
	return fmt.Errorf("%w; %s", ErrUnrecognised, exportAdvice)
}
