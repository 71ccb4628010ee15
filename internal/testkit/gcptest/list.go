package gcptest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/asset/apiv1/assetpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

const (
	defaultPageSize, maxPageSize = 100, 1000
	tokenLife                    = 72 * time.Hour
)

type assetService struct {
	assetpb.UnimplementedAssetServiceServer
	*Server
}

// cursor is what a page token stands for.
type cursor struct {
	request  *assetpb.ListAssetsRequest // without its token and page size
	issued   time.Time
	readTime time.Time
	snapshot int
	next     int  // index in the log
	stalled  bool // the page before was one of EmptyPages
}

// newToken returns an opaque token for a cursor.
func (s *Server) newToken(c cursor) string {
	c.issued = s.now()
	s.tokenCount++
	token := fmt.Sprint("token-", s.tokenCount)
	s.tokens[token] = c
	return token
}

func (s *assetService) ListAssets(_ context.Context, req *assetpb.ListAssetsRequest) (*assetpb.ListAssetsResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listings++
	if s.failure.due() {
		return nil, status.Error(s.failure.code, "failing as ordered")
	}
	if err := s.checkRequest(req); err != nil {
		return nil, err
	}
	c, err := s.cursor(req)
	if err != nil {
		return nil, err
	}
	wanted, err := s.filter(req)
	if err != nil {
		return nil, err
	}
	resp := &assetpb.ListAssetsResponse{ReadTime: timestamppb.New(c.readTime)}
	c.stalled = s.emptyPages && !c.stalled
	if c.stalled {
		resp.NextPageToken = s.newToken(c)
		return resp, nil
	}
	size := min(int(cmp.Or(req.GetPageSize(), defaultPageSize)), s.pageSize)
	for ; c.next < c.snapshot; c.next++ {
		if change := s.log[c.next]; change.liveIn(c.snapshot) && wanted(change.asset) {
			if len(resp.Assets) == size {
				resp.NextPageToken = s.newToken(c)
				break
			}
			resp.Assets = append(resp.Assets, change.asset.proto(req.GetContentType()))
		}
	}
	return resp, nil
}

// cursor returns the place at which a request starts. As Google's rule for paging has it (AIP-158), a request
// with a token must be the one that led to the token, but for its page size.
func (s *Server) cursor(req *assetpb.ListAssetsRequest) (cursor, error) {
	if req.GetPageToken() == "" {
		return s.firstCursor(req), nil
	}
	c, known := s.tokens[req.GetPageToken()]
	switch {
	case !known || s.now().Sub(c.issued) > tokenLife:
		return c, status.Error(codes.InvalidArgument, "the page token is invalid or has expired")
	case !proto.Equal(c.request, withoutPaging(req)):
		return c, status.Error(codes.InvalidArgument, "the request is not the one that the page token was given for")
	}
	return c, nil
}

func (s *Server) firstCursor(req *assetpb.ListAssetsRequest) cursor {
	c := cursor{request: withoutPaging(req), readTime: s.now(), snapshot: len(s.log)}
	if asked := req.GetReadTime(); asked != nil {
		c.readTime = asked.AsTime()
		for c.snapshot > 0 && s.log[c.snapshot-1].at.After(c.readTime) {
			c.snapshot--
		}
	}
	return c
}

func withoutPaging(req *assetpb.ListAssetsRequest) *assetpb.ListAssetsRequest {
	rest := proto.CloneOf(req)
	rest.PageToken, rest.PageSize = "", 0
	return rest
}

// filter returns the test for a request's scope and asset types.
func (s *Server) filter(req *assetpb.ListAssetsRequest) (func(*Asset) bool, error) {
	types, err := regexp.Compile("^(" + cmp.Or(strings.Join(req.GetAssetTypes(), "|"), ".*") + ")$")
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "asset types: %v", err)
	}
	scopes := s.scopeNames(req.GetParent())
	inScope := func(name string) bool { return slices.Contains(scopes, name) }
	matches := map[string]bool{} // A pattern of some hundred types is slow to match.
	return func(a *Asset) bool {
		if _, ok := matches[a.Type]; !ok {
			matches[a.Type] = types.MatchString(a.Type)
		}
		if !matches[a.Type] {
			return false
		}
		return slices.ContainsFunc(a.Ancestors, inScope) || inScope("projects/"+catalog.Project(a.Name))
	}, nil
}
