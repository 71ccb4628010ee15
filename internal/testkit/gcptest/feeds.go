package gcptest

import (
	"context"
	"slices"
	"strings"

	"cloud.google.com/go/asset/apiv1/assetpb"
	"google.golang.org/genproto/googleapis/type/expr"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/inventory"
)

// AddFeed adds a feed, or replaces the one of that name. It publishes nothing.
func (s *Server) AddFeed(f inventory.Feed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feeds = append(slices.DeleteFunc(s.feeds, func(old inventory.Feed) bool { return old.Name == f.Name }), f)
}

func (s *assetService) ListFeeds(_ context.Context, req *assetpb.ListFeedsRequest) (*assetpb.ListFeedsResponse, error) {
	return &assetpb.ListFeedsResponse{Feeds: s.feedsOf(req.GetParent())}, nil
}

func (s *assetService) GetFeed(_ context.Context, req *assetpb.GetFeedRequest) (*assetpb.Feed, error) {
	parent, id, _ := strings.Cut(req.GetName(), "/feeds/")
	for _, f := range s.feedsOf(parent) {
		if strings.HasSuffix(f.GetName(), "/feeds/"+id) {
			return f, nil
		}
	}
	return nil, status.Error(codes.NotFound, "no such feed")
}

func (s *Server) feedsOf(parent string) (feeds []*assetpb.Feed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.feeds {
		if scope, _, _ := strings.Cut(f.Name, "/feeds/"); !slices.Contains(s.scopeNames(parent), scope) {
			continue
		}
		feeds = append(feeds, &assetpb.Feed{
			Name:        f.Name,
			AssetTypes:  f.AssetTypes,
			ContentType: assetpb.ContentType(assetpb.ContentType_value[f.ContentType]),
			Condition:   &expr.Expr{Expression: f.Condition},
			FeedOutputConfig: &assetpb.FeedOutputConfig{
				Destination: &assetpb.FeedOutputConfig_PubsubDestination{PubsubDestination: &assetpb.PubsubDestination{Topic: f.Topic}},
			},
		})
	}
	return feeds
}
