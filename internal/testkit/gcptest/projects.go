package gcptest

import (
	"context"
	"strings"

	"cloud.google.com/go/resourcemanager/apiv3/resourcemanagerpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// AddProject makes a project known to Resource Manager, and its ID and number the same scope.
func (s *Server) AddProject(id, number string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	alias := ownership.ProjectAlias{ID: id, Number: number}
	s.projects[id], s.projects[number] = alias, alias
}

// Lookups returns how many times Resource Manager has been asked for a project, known or not.
func (s *Server) Lookups() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lookups
}

// scopeNames returns every name of a scope.
func (s *Server) scopeNames(scope string) []string {
	if p, ok := s.projects[strings.TrimPrefix(scope, "projects/")]; ok {
		return []string{"projects/" + p.ID, "projects/" + p.Number}
	}
	return []string{scope}
}

type projectService struct {
	resourcemanagerpb.UnimplementedProjectsServer
	*Server
}

func (s *projectService) GetProject(_ context.Context, req *resourcemanagerpb.GetProjectRequest) (*resourcemanagerpb.Project, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lookups++
	p, ok := s.projects[strings.TrimPrefix(req.GetName(), "projects/")]
	if !ok {
		return nil, status.Error(codes.PermissionDenied, "the project is forbidden, or does not exist")
	}
	return &resourcemanagerpb.Project{Name: "projects/" + p.Number, ProjectId: p.ID, State: resourcemanagerpb.Project_ACTIVE}, nil
}
