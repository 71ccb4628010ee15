package inventory

import (
	"context"
	"fmt"

	"cloud.google.com/go/asset/apiv1/assetpb"
)

// Feed is the configuration of a Cloud Asset feed.
type Feed struct {
	Name        string // "SCOPE/feeds/ID", with a project by number
	Topic       string
	ContentType string // as the API names it, such as "RESOURCE"
	AssetTypes  []string
	Condition   string // a CEL expression
}

// Feeds returns the feeds of a project, folder or organization.
func (c *Client) Feeds(ctx context.Context, parent string) ([]Feed, error) {
	resp, err := c.api.ListFeeds(ctx, &assetpb.ListFeedsRequest{Parent: parent})
	if err != nil {
		return nil, fmt.Errorf("listing the feeds of %s: %w", parent, classify(err, "cloudasset.feeds.list (in roles/cloudasset.owner)"))
	}
	var feeds []Feed
	for _, f := range resp.GetFeeds() {
		feeds = append(feeds, feedOf(f))
	}
	return feeds, nil
}

// Feed returns the feed of that name.
func (c *Client) Feed(ctx context.Context, name string) (Feed, error) {
	f, err := c.api.GetFeed(ctx, &assetpb.GetFeedRequest{Name: name})
	if err != nil {
		return Feed{}, fmt.Errorf("reading the feed %s: %w", name, classify(err, "cloudasset.feeds.get (in roles/cloudasset.owner)"))
	}
	return feedOf(f), nil
}

func feedOf(f *assetpb.Feed) Feed {
	return Feed{
		Name:        f.GetName(),
		Topic:       f.GetFeedOutputConfig().GetPubsubDestination().GetTopic(),
		ContentType: f.GetContentType().String(),
		AssetTypes:  f.GetAssetTypes(),
		Condition:   f.GetCondition().GetExpression(),
	}
}
