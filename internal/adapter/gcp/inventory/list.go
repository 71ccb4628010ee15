package inventory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"cloud.google.com/go/asset/apiv1/assetpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

const (
	pageSize = 1000 // the most that the API allows
	// The quota is counted by the minute, so no longer pause would help.
	firstPause, longestPause = time.Second, time.Minute
)

// List returns one page. While the quota is exhausted it waits and tries again, until the context
// ends. An error that wraps feed.ErrPageExpired means that the listing must start again.
func (c *Client) List(ctx context.Context, q feed.Query) (feed.Page, error) {
	if err := feed.CheckScope(q.Scope); err != nil {
		return feed.Page{}, fmt.Errorf("listing assets: %w: %w", feed.ErrDenied, err)
	}
	resp, err := c.fetchWithinQuota(ctx, q)
	if err != nil {
		return feed.Page{}, fmt.Errorf("listing the assets of %s: %w", q.Scope, err)
	}
	page := feed.Page{Next: resp.GetNextPageToken()}
	if resp.GetReadTime() != nil {
		page.ReadTime = resp.GetReadTime().AsTime()
	}
	for _, a := range resp.GetAssets() {
		if o, ok := observe(a); ok {
			page.Assets = append(page.Assets, o)
		}
	}
	return page, nil
}

func (c *Client) fetchWithinQuota(ctx context.Context, q feed.Query) (*assetpb.ListAssetsResponse, error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		resp, err := c.fetch(ctx, q)
		switch code := status.Code(err); {
		case err == nil:
			return resp, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case code == codes.ResourceExhausted:
			if err := c.sleep(ctx, pause); err != nil {
				return nil, fmt.Errorf("waiting for Cloud Asset's ListAssets quota: %w", err)
			}
		case q.PageToken != "" && mayMeanExpiredToken(code):
			// The rest of the request was accepted on the page before. If a type has been refused
			// since, the first page of the new listing shows it.
			return nil, fmt.Errorf("%w (%s)", feed.ErrPageExpired, status.Convert(err).Message())
		default:
			return nil, classify(err, "roles/cloudasset.viewer on "+q.Scope)
		}
	}
}

func mayMeanExpiredToken(code codes.Code) bool {
	return code == codes.InvalidArgument || code == codes.FailedPrecondition || code == codes.OutOfRange
}

func (c *Client) fetch(ctx context.Context, q feed.Query) (*assetpb.ListAssetsResponse, error) {
	req := &assetpb.ListAssetsRequest{Parent: q.Scope, AssetTypes: q.AssetTypes, ContentType: assetpb.ContentType_RESOURCE}
	size := pageSize
	if q.Trial {
		size = 1
	} else if len(req.AssetTypes) == 0 {
		for _, t := range catalog.AssetTypes() {
			req.AssetTypes = append(req.AssetTypes, t.Name)
		}
	}
	// The iterator's other methods run on through empty pages, and lose that progress on an error.
	it := c.api.ListAssets(ctx, req)
	if _, _, err := it.InternalFetch(size, q.PageToken); err != nil {
		return nil, err
	}
	return it.Response.(*assetpb.ListAssetsResponse), nil
}

// observe reads an asset by the same code as the feed's. One that cannot be read still exists, so
// it is kept, with its maps unknown.
func observe(a *assetpb.Asset) (o ownership.Observation, supported bool) {
	if truncated(a) {
		a.Resource = nil
	}
	data, err := protojson.Marshal(a)
	if err == nil {
		o, err = feed.ParseAsset(data)
	}
	if err != nil {
		o = ownership.Observation{Name: a.GetName(), AssetType: a.GetAssetType(), Ancestors: a.GetAncestors(), Time: o.Time}
	}
	return o, !errors.Is(err, feed.ErrUnsupported)
}

// truncated looks for assetExceptions, which the API has and the generated code lacks. It goes by
// shape: an unknown message whose first field, exceptionType, is 1, for TRUNCATION.
func truncated(a *assetpb.Asset) bool {
	for unknown := a.ProtoReflect().GetUnknown(); len(unknown) > 0; {
		_, wireType, n := protowire.ConsumeField(unknown)
		if n < 0 {
			return false
		}
		if wireType == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(unknown)
			if message, _ := protowire.ConsumeBytes(unknown[tagSize:]); bytes.HasPrefix(message, truncation) {
				return true
			}
		}
		unknown = unknown[n:]
	}
	return false
}

var truncation = protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), 1)
