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
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

const defaultPageSize, maxPageSize = 100, 1000

type assetService struct {
	assetpb.UnimplementedAssetServiceServer
	*Server
}

// cursor is what a page token says.
type cursor struct {
	epoch    int
	readTime int64 // in Unix nanoseconds
	snapshot int
	next     int  // index in the log
	stalled  bool // the page before was one of EmptyPages
}

const cursorFormat = "%d %d %d %d %t"

func (c cursor) token() string {
	return fmt.Sprintf(cursorFormat, c.epoch, c.readTime, c.snapshot, c.next, c.stalled)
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
	resp := &assetpb.ListAssetsResponse{ReadTime: timestamppb.New(time.Unix(0, c.readTime))}
	c.stalled = s.emptyPages && !c.stalled
	if c.stalled {
		resp.NextPageToken = c.token()
		return resp, nil
	}
	size := min(int(cmp.Or(req.GetPageSize(), defaultPageSize)), s.pageSize)
	for ; c.next < c.snapshot; c.next++ {
		if change := s.log[c.next]; change.liveIn(c.snapshot) && wanted(change.asset) {
			if len(resp.Assets) == size {
				resp.NextPageToken = c.token()
				break
			}
			resp.Assets = append(resp.Assets, change.asset.proto(req.GetContentType()))
		}
	}
	return resp, nil
}

// cursor returns the place at which a request starts.
func (s *Server) cursor(req *assetpb.ListAssetsRequest) (cursor, error) {
	asked := req.GetReadTime()
	if req.GetPageToken() == "" {
		c := cursor{epoch: s.tokenEpoch, readTime: s.now().UnixNano(), snapshot: len(s.log)}
		if asked != nil {
			c.readTime = asked.AsTime().UnixNano()
			for c.snapshot > 0 && s.log[c.snapshot-1].at.After(asked.AsTime()) {
				c.snapshot--
			}
		}
		return c, nil
	}
	var c cursor
	_, err := fmt.Sscanf(req.GetPageToken(), cursorFormat, &c.epoch, &c.readTime, &c.snapshot, &c.next, &c.stalled)
	switch {
	case err != nil || c.epoch != s.tokenEpoch || c.next < 0 || c.snapshot > len(s.log):
		return c, status.Error(codes.InvalidArgument, "the page token is invalid or has expired")
	// To the microsecond, which is all that Firestore keeps of a time.
	case asked != nil && asked.AsTime().Sub(time.Unix(0, c.readTime)).Abs() >= time.Microsecond:
		return c, status.Error(codes.InvalidArgument, "the read time is not that of the page token")
	}
	return c, nil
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
