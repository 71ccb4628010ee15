package tfcode

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"
)

// Backend says how the stacks of a root are named. It is zero for a root that keeps its state in local files.
type Backend struct {
	// Prefix, followed by a workspace, names each of its stacks. Stack names its only one.
	Prefix, Stack string
	// HidesWorkspace means that terraform.workspace may not be the stack's workspace.
	HidesWorkspace bool
	// MayBePartial means that -backend-config may give it a prefix.
	MayBePartial bool
	// WhyUnknown is set if the code does not tell the names.
	WhyUnknown string
}

// bucketBackend names stacks as a watched bucket does.
func bucketBackend(bucket, prefix cty.Value) Backend {
	bucketName, bucketIsKnown := textOf(bucket)
	folder, prefixIsKnown := textOf(prefix)
	switch {
	case !bucketIsKnown || bucketName == "":
		return Backend{WhyUnknown: "its backend's bucket is not in the code"}
	case !prefixIsKnown:
		return Backend{WhyUnknown: "its backend's prefix is not in the code"}
	}
	return Backend{Prefix: path.Join(bucketName, folder) + "/"}
}

func (r *Root) readBackend(e *evaluation) (backend Backend) {
	// OpenTofu lets a backend use variables and locals.
	top, _ := r.topFrame(e, Settings{}) // a bad file of variables is reported when the labels are evaluated
	for _, settings := range r.tree.settings {
		for _, b := range (block{settings}).nested("backend", "type") {
			backend = r.backendOf(b.Labels[0], place{block{b}, top.top})
		}
		for _, b := range (block{settings}).nested("cloud") {
			backend = r.hostedBackend(place{block{b}, top.top})
		}
	}
	return backend
}

func (r *Root) backendOf(backendType string, p place) Backend {
	switch backendType {
	case "local":
		return Backend{}
	case "gcs":
		bucket, prefix := p.setting("bucket"), p.setting("prefix")
		// A bucket that is left to -backend-config may have its prefix there too. Only "init" then knows both.
		if initialized, wasRun := r.initializedBucket(); wasRun && (bucket.IsNull() || prefix.IsNull()) {
			return initialized
		} else if prefix.IsNull() {
			backend := bucketBackend(bucket, cty.StringVal(""))
			backend.MayBePartial = true
			return backend
		}
		return bucketBackend(bucket, prefix)
	case "remote":
		backend := r.hostedBackend(p)
		backend.HidesWorkspace = true
		return backend
	}
	return otherBackend(backendType)
}

func otherBackend(backendType string) Backend {
	return Backend{WhyUnknown: fmt.Sprintf("a backend of the type %q does not name its stacks", backendType)}
}

// setting returns an attribute's value, which is null if it is not there.
func (p place) setting(name string) cty.Value {
	if expr := p.block.attribute(name); expr != nil {
		return p.scope.value(expr)
	}
	return cty.NullVal(cty.String)
}

// initializedBucket returns the backend that "init" has noted, if that is a bucket.
func (r *Root) initializedBucket() (_ Backend, wasRun bool) {
	var noted struct {
		Backend struct {
			Type   string
			Config struct{ Bucket, Prefix string }
		}
	}
	err := r.checkout.readJSON(filepath.Join(DataDir(r.Dir, r.checkout.getenv), "terraform.tfstate"), &noted)
	config := noted.Backend.Config
	return bucketBackend(cty.StringVal(config.Bucket), cty.StringVal(config.Prefix)), err == nil && noted.Backend.Type == "gcs"
}

// hostedBackend names stacks as a sync of HCP Terraform does.
func (r *Root) hostedBackend(p place) Backend {
	organization, _ := textOf(p.setting("organization"))
	organization = cmp.Or(organization, r.checkout.getenv("TF_CLOUD_ORGANIZATION"))
	for _, workspaces := range p.nested("workspaces") {
		name, _ := textOf(workspaces.setting("name"))
		prefix, _ := textOf(workspaces.setting("prefix"))
		switch {
		case organization == "":
		case name != "":
			return Backend{Stack: organization + "/" + name}
		case prefix != "":
			return Backend{Prefix: organization + "/" + prefix}
		}
	}
	return Backend{WhyUnknown: "it does not give its organization and its workspace's name"}
}
