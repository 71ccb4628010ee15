// Package terraform reads what Terraform and OpenTofu write: raw state, and `show -json` of a state
// or a plan.
package terraform

import (
	"errors"
	"strconv"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

const stateVersion = 4

var (
	errEncrypted = errors.New("the file is encrypted by OpenTofu; use the output of `tofu state pull`, or of `tofu show -json PLANFILE` for a plan")
	errOldState  = errors.New("the state is of version 3 or older, from before Terraform 0.12; convert it with `terraform state pull`, using a current release")
	errNewState  = errors.New("the state is not of version 4, the only one known; use the output of `terraform show -json`")
	errNewFormat = errors.New("the format_version is not 0.x or 1.x, the only ones known; upgrade Drift Sentinel, or use the output of `terraform state pull`")
	errNoList    = errors.New("the state has no list of resources, not even an empty one; export it again with `terraform state pull`")
)

// File takes in the top-level members of one file, in any order. The zero File is ready for use.
type File struct {
	builder *declare.Builder

	encrypted     bool
	formatVersion string // only `show -json` has one
	lineage       string
	serial        int64
	listed        bool // a raw state's resources were there
	timestamp     string
	plan          plan
}

// ReadMember reads the value of a top-level member, if it is one of Terraform's.
func (f *File) ReadMember(s *jsonwalk.Stream, name string) {
	if f.builder == nil {
		f.builder = declare.NewBuilder(ownership.Terraform)
	}
	switch name {
	case "encryption_version":
		f.encrypted = true
	case "format_version":
		f.formatVersion = s.Text()
	case "plan_format_version":
		f.formatVersion, f.plan.redacted = s.Text(), true
	case "lineage":
		f.lineage = s.Text()
	case "serial":
		f.serial = s.Int()
	case "timestamp":
		f.timestamp = s.Text()
	case "resources":
		f.listed = !s.IsNull()
		for range s.Elements() {
			readResource(s, f.add)
		}
	case "values":
		readValues(s, f.add)
	default:
		f.plan.readMember(s, name)
	}
}

func (f *File) add(in *instance) {
	if in.managed {
		f.builder.NoteManaged()
	}
	switch {
	case !declare.Relevant(in.Type):
	case !in.managed:
		f.builder.Unmanaged(&in.Instance)
	case in.deposed != "":
		f.builder.Superseded(&in.Instance)
	default:
		f.builder.State(&in.Instance)
	}
}

// Recognises reports whether a document with these top-level members is a state or a plan.
func (f *File) Recognises(members map[string]bool) bool {
	switch {
	case members["encryption_version"]:
		return members["encrypted_data"]
	case members["plan_format_version"]:
		return f.plan.found
	case members["format_version"]:
		// An empty state has nothing but versions, where `validate -json` and the like have more.
		onlyTwoVersions := len(members) == 2 && members["terraform_version"]
		isEmptyState := len(members) == 1 || onlyTwoVersions
		hasContent := members["values"] || f.plan.found
		return isEmptyState || hasContent
	case members["backend"] && !members["resources"]:
		return false // .terraform/terraform.tfstate, which looks like an empty state of version 3
	}
	hasStateHeader := members["terraform_version"] || members["lineage"] || members["serial"]
	return members["version"] && hasStateHeader
}

// Document returns what was read. version is the text of the top-level "version", if there was one.
func (f *File) Document(version string) (*iac.Document, error) {
	if err := f.check(version); err != nil {
		return nil, err
	}
	if f.plan.found {
		f.builder.Plan(f.plan.changes(), movedBlock)
		for _, in := range f.plan.data {
			f.add(in)
		}
	}
	doc := f.builder.Document()
	doc.Lineage, doc.Serial = f.lineage, f.serial
	doc.Complete, doc.MayBeComplete = f.plan.isComplete(nil), f.plan.isComplete(f.plan.config.repeated)
	doc.RefreshOnly, doc.Errored = f.plan.isRefreshOnly(), f.plan.errored
	doc.Time = declare.Time(f.timestamp)
	return doc, nil
}

func (f *File) check(version string) error {
	if f.encrypted {
		return errEncrypted
	}
	if f.formatVersion != "" {
		if major, _, _ := strings.Cut(f.formatVersion, "."); major != "0" && major != "1" {
			return errNewFormat
		}
		return nil
	}
	switch n, err := strconv.Atoi(version); {
	case err != nil, n > stateVersion:
		return errNewState
	case n < stateVersion:
		return errOldState
	case !f.listed:
		return errNoList
	}
	return nil
}
