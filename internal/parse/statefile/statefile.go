// Package statefile describes where states are kept, and knows how Terraform's gcs backend and Pulumi's
// DIY backend lay out a bucket.
package statefile

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"time"
)

// Object is one version of a state, a lock or a plan: a generation of a Cloud Storage object, or what a
// hosted service has in its place. Generation is zero when there is no object.
type Object struct {
	Bucket     string    `json:"bucket"`
	Name       string    `json:"name"`
	Generation int64     `json:"generation,omitzero"`
	Created    time.Time `json:"created,omitzero"`
}

// Errors of a source.
var (
	// Trying again will not mend these.
	ErrGone    = errors.New("the object no longer exists")
	ErrRefused = errors.New("access was refused")
	// These are the service's fault or the token's, and say nothing of a stack's state.
	ErrUnavailable = errors.New("the service is unavailable")
	ErrBadToken    = errors.New("the service does not accept the token")
	ErrNoToken     = errors.New("there is no token")
)

// IsServiceFailure reports whether an error is one of a service or its token.
func IsServiceFailure(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrBadToken) || errors.Is(err, ErrNoToken)
}

// Scheme names a kind of source, as in its URLs.
type Scheme string

// The schemes.
const (
	GCS         Scheme = "gs"
	HCP         Scheme = "hcp"
	PulumiCloud Scheme = "pulumi"
)

// SplitURL returns a source's scheme and path, or false if the text is not a source's URL.
func SplitURL(url string) (_ Scheme, path string, ok bool) {
	scheme, path, _ := strings.Cut(url, "://")
	return Scheme(scheme), path, scheme != url && slices.Contains([]Scheme{GCS, HCP, PulumiCloud}, Scheme(scheme))
}

// Location is where one stack keeps its state and its locks.
type Location struct {
	// Service is set for a hosted stack. It has no Bucket or Lock, and its State is the service's ID for it.
	Service Scheme `json:"service,omitzero"`
	Bucket  string `json:"bucket"`
	// State is the state's object name, without the suffix of a compression.
	State string `json:"state"`
	// Lock is Terraform's lock object, or the prefix of Pulumi's, which ends in a slash.
	Lock string `json:"lock"`
	// Stack is "BUCKET/PREFIX/WORKSPACE", or "BUCKET/PREFIX/PROJECT/STACK" for Pulumi. A hosted one has
	// "ORG/WORKSPACE" or "ORG/PROJECT/STACK".
	Stack string `json:"stack"`
}

// Role is what an object is to its stack.
type Role int

// The roles.
const (
	Other Role = iota // a backup, a history entry, or nothing of ours
	State
	Lock
)

// Locate says which stack an object belongs to.
func Locate(bucket, name string) (Location, Role) {
	if at := strings.LastIndex("/"+name, "/.pulumi/"); at >= 0 {
		return locatePulumi(bucket, name[:at], name[at+len(".pulumi/"):])
	}
	for suffix, role := range map[string]Role{".tfstate": State, ".tflock": Lock} {
		if stem, ok := strings.CutSuffix(name, suffix); ok {
			return Location{Bucket: bucket, State: stem + ".tfstate", Lock: stem + ".tflock", Stack: bucket + "/" + stem}, role
		}
	}
	return Location{}, Other
}

func locatePulumi(bucket, prefix, name string) (Location, Role) {
	var stack string
	var role Role
	if lock, ok := strings.CutPrefix(name, "locks/"); ok && strings.HasSuffix(lock, ".json") {
		// Locks are kept under the stack's full name, whose organization is a constant in a DIY backend.
		stack, role = strings.TrimPrefix(path.Dir(lock), "organization/"), Lock
	} else if state, ok := strings.CutPrefix(name, "stacks/"); ok {
		stack, ok = strings.CutSuffix(strings.TrimSuffix(strings.TrimSuffix(state, ".gz"), ".zst"), ".json")
		if ok {
			role = State
		}
	}
	if role == Other {
		return Location{}, Other
	}
	locks := stack
	if strings.Contains(stack, "/") {
		locks = "organization/" + stack
	}
	return Location{
		Bucket: bucket, Stack: bucket + "/" + prefix + stack,
		State: prefix + ".pulumi/stacks/" + stack + ".json", Lock: prefix + ".pulumi/locks/" + locks + "/",
	}, role
}

// Pulumi reports whether the stack is Pulumi's, whose objects must be listed since their names vary.
func (l Location) Pulumi() bool { return strings.HasSuffix(l.Lock, "/") }

// Scheme says which kind of source has the stack.
func (l Location) Scheme() Scheme { return cmp.Or(l.Service, GCS) }

// IsHosted reports whether the stack is in a hosted service, which sends no notifications.
func (l Location) IsHosted() bool { return l.Service != "" }

// URL returns the state's address, for people.
func (l Location) URL() string {
	if l.IsHosted() {
		return string(l.Service) + "://" + l.Stack
	}
	return "gs://" + l.Bucket + "/" + l.State
}

// Workspace returns what selects the stack in its tool. It is empty for Pulumi's stacks in a bucket,
// whose URNs say all there is.
func (l Location) Workspace() string {
	switch {
	case l.Service == PulumiCloud:
		return l.Stack
	case l.Pulumi():
		return ""
	}
	return path.Base(l.Stack)
}
