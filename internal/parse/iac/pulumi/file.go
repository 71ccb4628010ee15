// Package pulumi reads what Pulumi writes: stack exports, the checkpoints of a DIY backend, and
// `preview --json`.
package pulumi

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

var (
	errVersion = errors.New("the Pulumi state is not of version 3 or 4, the only ones known; convert it with `pulumi stack export`, using a current release")
	errFailed  = errors.New("the preview failed, so it does not say what the code wants; mend its errors, and run `pulumi preview --json` again")
	errSecret  = errors.New("a secret's plaintext is not JSON; export the state again with `pulumi stack export`")
)

// File takes in the top-level members of one file, in any order. The zero File is ready for use.
type File struct {
	builder       *declare.Builder
	properties    properties
	providers     map[string]jsonwalk.Node // their inputs, by URN
	config        jsonwalk.Node            // a preview's stack configuration
	defaultLabels jsonwalk.Node            // of that

	lineage     string // from the URNs
	stack       string // from a checkpoint, for when it has no resources
	time        time.Time
	interrupted bool
	deployed    bool // it has a deployment or a checkpoint, however empty
	preview     bool
	failed      bool // a preview that ended with an error
	steps       []step
}

// ReadMember reads the value of a top-level member, if it is one of Pulumi's.
func (f *File) ReadMember(s *jsonwalk.Stream, name string) {
	if f.builder == nil {
		f.builder, f.providers = declare.NewBuilder(ownership.Pulumi), map[string]jsonwalk.Node{}
	}
	switch name {
	case "deployment":
		f.readDeployment(s)
	case "checkpoint":
		f.readCheckpoint(s)
	case "steps":
		f.readSteps(s)
	case "diagnostics":
		f.readDiagnostics(s)
	case "changeSummary":
		f.preview = true
	case "config":
		f.config = s.Node(jsonwalk.Shape{"gcp:project": {}, "gcp:region": {}, "gcp:zone": {}, "gcp:defaultLabels": nil})
		f.defaultLabels = f.properties.configuredLabels(f.config.Get("gcp:defaultLabels"))
	}
}

// Recognises reports whether a document with these top-level members is a state or a preview.
func (f *File) Recognises(members map[string]bool) bool {
	isState := members["version"] && f.deployed
	isEarlyFailure := f.failed && len(members) <= 3 && !members["format_version"] // diagnostics, config and duration
	return f.preview || isState || isEarlyFailure
}

// Document returns what was read. version is the text of the top-level "version", if there was one.
func (f *File) Document(version string) (*iac.Document, error) {
	switch {
	case f.properties.damaged:
		return nil, errSecret
	case f.failed && !f.deployed:
		return nil, errFailed
	case f.preview:
		f.builder.Plan(f.changes(), aliasOption)
	case version != "3" && version != "4":
		return nil, errVersion
	}
	doc := f.builder.Document()
	doc.Lineage, doc.Time, doc.Interrupted = cmp.Or(f.lineage, f.stack), f.time, f.interrupted
	if f.time.Unix() > 0 {
		doc.Serial = f.time.UnixNano()
	}
	return doc, nil
}

func (f *File) readCheckpoint(s *jsonwalk.Stream) {
	for member := range s.Members() {
		switch string(member) {
		case "stack":
			f.deployed = true
			f.stack = s.Text()
			if strings.Count(f.stack, "/") == 2 {
				_, f.stack, _ = strings.Cut(f.stack, "/") // the organisation
			}
		case "latest":
			f.readDeployment(s)
		}
	}
}

func (f *File) readDeployment(s *jsonwalk.Stream) {
	for member := range s.Members() {
		switch string(member) {
		case "manifest":
			f.deployed = true
			f.time = declare.Time(s.Node(jsonwalk.Shape{"time": {}}).Get("time").Text)
		case "resources":
			for range s.Elements() {
				f.add(f.readResource(s))
			}
		case "pending_operations":
			for range s.Elements() {
				f.interrupted = true
			}
		}
	}
}

// add can declare a resource at once, since a state lists each provider before its resources.
func (f *File) add(r *resource) {
	switch in := f.instance(r); {
	case in == nil, r.pendingReplacement: // already deleted, and not yet made again
	case r.external:
		f.builder.Unmanaged(in)
	case r.delete:
		f.builder.Superseded(in)
	default:
		f.builder.State(in)
	}
}
