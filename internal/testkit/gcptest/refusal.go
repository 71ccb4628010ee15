package gcptest

import (
	"regexp"
	"slices"

	"cloud.google.com/go/asset/apiv1/assetpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

// refusal is what the server is set to refuse, on top of the types that Google does not list.
type refusal struct {
	types   []string
	scope   string
	unnamed bool
}

// RefuseTypes makes the server treat these asset types as unlisted. It replaces any earlier setting.
func (s *Server) RefuseTypes(types ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal.types = slices.Clone(types)
}

// RefuseScope makes the server refuse a scope, with the same code as it refuses a type.
func (s *Server) RefuseScope(scope string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal.scope = scope
}

// HideRefusedType leaves the type's name out of the message that refuses it.
func (s *Server) HideRefusedType() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal.unnamed = true
}

// checkRequest refuses a whole request over its first unknown type, as Google does.
func (s *Server) checkRequest(req *assetpb.ListAssetsRequest) error {
	if req.GetParent() == s.refusal.scope {
		return status.Error(codes.InvalidArgument, "Request contains an invalid argument.")
	}
	for _, name := range req.GetAssetTypes() {
		if s.hasType(name) || s.hasTypeMatching(name) {
			continue
		}
		if s.refusal.unnamed {
			name = ""
		}
		return status.Errorf(codes.InvalidArgument, "No RESOURCE found that matches asset type %s for consumer project: 1. "+
			"For a list of supported content types and asset types, see https://cloud.google.com/asset-inventory/docs/supported-asset-types", name)
	}
	return nil
}

func (s *Server) hasType(name string) bool {
	return catalog.IsListed(name) && !slices.Contains(s.refusal.types, name)
}

// hasTypeMatching tries a pattern on the catalog's types only, where Google tries all of its own.
func (s *Server) hasTypeMatching(pattern string) bool {
	re, err := regexp.Compile("^(" + pattern + ")$")
	return err == nil && slices.ContainsFunc(catalog.AssetTypes(), func(t *catalog.AssetType) bool {
		return s.hasType(t.Name) && re.MatchString(t.Name)
	})
}
