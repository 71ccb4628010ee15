package doctor

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/inventory"
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

const reapply = "apply the module again"

// unreachable reports a part that could not be fetched.
func (d *Doctor) unreachable(name string, err error) {
	fix := "check the name, and that this account has roles/pubsub.viewer"
	if status.Code(err) == codes.NotFound {
		fix = "check the name, or " + reapply
	}
	d.note(name, Failed, status.Convert(err).Message(), fix)
}

func (d *Doctor) topics(ctx context.Context) {
	for _, t := range []struct{ check, name, variable string }{
		{"event topic", d.EventTopic, "DRIFT_EVENT_TOPIC"},
		{"notice topic", d.NoticeTopic, "DRIFT_NOTICE_TOPIC"},
		{"reject topic", d.RejectTopic, "DRIFT_REJECT_TOPIC"},
	} {
		if t.name == "" {
			d.note(t.check, Skipped, "it is not named", "set "+t.variable)
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		client, err := d.App.Clients.PubSub(t.name)
		if err == nil {
			_, err = client.TopicAdminClient.GetTopic(ctx, &pubsubpb.GetTopicRequest{Topic: t.name})
		}
		cancel()
		if err != nil {
			d.unreachable(t.check, err)
		} else {
			d.note(t.check, OK, t.name, "")
		}
	}
}

func (d *Doctor) subscription(ctx context.Context) {
	const name = "subscription"
	if d.Subscription == "" {
		d.note(name, Skipped, "it is not named", "set DRIFT_SUBSCRIPTION or --subscription")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var sub *pubsubpb.Subscription
	client, err := d.App.Clients.PubSub(d.Subscription)
	if err == nil {
		sub, err = client.SubscriptionAdminClient.GetSubscription(ctx, &pubsubpb.GetSubscriptionRequest{Subscription: d.Subscription})
	}
	switch {
	case err != nil:
		d.unreachable(name, err)
	case d.EventTopic != "" && sub.GetTopic() != d.EventTopic:
		d.note(name, Failed, "it is on "+sub.GetTopic()+", not on the event topic", reapply)
	case sub.GetDetached(), sub.GetPushConfig().GetPushEndpoint() == "":
		d.note(name, Failed, "it pushes nowhere", reapply)
	case sub.GetExpirationPolicy().GetTtl() != nil:
		d.note(name, Warning, "it expires when idle", reapply)
	case sub.GetDeadLetterPolicy() == nil:
		d.note(name, Warning, "it has no dead-letter topic, so a message that keeps failing is lost in the end", reapply)
	default:
		d.note(name, OK, "it pushes to the function, and has a dead-letter topic", "")
	}
}

func (d *Doctor) feeds(ctx context.Context) {
	const access = "check the name, and that this account may get and list feeds; or " + reapply
	if len(d.Feeds)+len(d.Scopes) == 0 {
		d.note("feed", Skipped, "it is not named", "set DRIFT_FEEDS, --feed or --scope")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	client, err := d.App.Clients.Assets()
	if err != nil {
		d.note("feed", Failed, err.Error(), "sign in with: gcloud auth application-default login")
		return
	}
	for _, name := range d.Feeds {
		if f, err := client.Feed(ctx, name); err != nil {
			d.note("feed "+name, Failed, err.Error(), access)
		} else {
			d.feed(f)
		}
	}
	for _, scope := range d.Scopes {
		found, err := client.Feeds(ctx, scope)
		found = slices.DeleteFunc(found, func(f inventory.Feed) bool { return d.EventTopic != "" && f.Topic != d.EventTopic })
		if err != nil {
			d.note("feed of "+scope, Failed, err.Error(), access)
		} else if len(found) == 0 {
			d.note("feed of "+scope, Failed, "no feed publishes to the event topic", reapply)
		}
		for _, f := range found {
			d.feed(f)
		}
	}
}

func (d *Doctor) feed(f inventory.Feed) {
	name := "feed " + f.Name
	wanted := catalog.DefaultAssetTypes()
	missing := slices.Clone(wanted)
	for _, pattern := range f.AssetTypes {
		if covered, err := regexp.Compile("^(?:" + pattern + ")$"); err == nil {
			missing = slices.DeleteFunc(missing, covered.MatchString)
		}
	}
	switch {
	case f.ContentType != "RESOURCE":
		d.note(name, Failed, "its content type is "+f.ContentType+", so its events have no labels", "set the content type to RESOURCE")
	case d.EventTopic != "" && f.Topic != d.EventTopic:
		d.note(name, Failed, "it publishes to "+f.Topic+", not to the event topic", reapply)
	case len(missing) == len(wanted):
		d.note(name, Failed, "it has none of the catalog's asset types", reapply)
	case f.Condition != "":
		d.note(name, Warning, "it has a condition, which drops any event for which it fails", "remove the condition")
	case len(missing) > 0:
		d.note(name, Warning, fmt.Sprintf("it lacks %d of the catalog's asset types, such as %s", len(missing), missing[0]), "unless that is meant, "+reapply)
	default:
		d.note(name, OK, "it has content type RESOURCE and the catalog's asset types", "")
	}
}
