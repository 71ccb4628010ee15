package inventory_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/grpc/codes"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp"
	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/inventory"
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
)

const org = "organizations/1"

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func start(t *testing.T, buckets ...string) (*gcptest.Server, *inventory.Client) {
	t.Helper()
	server, err := gcptest.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	server.SetClock(func() time.Time { return noon })
	for _, name := range buckets {
		server.Put(bucket(name))
	}
	client, err := inventory.New(t.Context(), gcp.Loopback(server.Addr)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return server, client
}

func bucket(name string) gcptest.Asset {
	return gcptest.Asset{Name: "//storage.googleapis.com/" + name, Type: "storage.googleapis.com/Bucket", Ancestors: []string{"projects/111", org}}
}

// pages lists to the end and returns the short names, with a "|" between pages.
func pages(t *testing.T, client *inventory.Client, q feed.Query) string {
	t.Helper()
	var all []string
	for {
		page, err := client.List(t.Context(), q)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, o := range page.Assets {
			names = append(names, catalog.ShortName(o.Name))
		}
		all = append(all, strings.Join(names, " "))
		q.PageToken = page.Next
		if page.Next == "" {
			return strings.Join(all, "|")
		}
	}
}

// secondPage lists one page and returns the query for the next.
func secondPage(t *testing.T, client *inventory.Client) feed.Query {
	t.Helper()
	page, err := client.List(t.Context(), feed.Query{Scope: org})
	if err != nil {
		t.Fatal(err)
	}
	return feed.Query{Scope: org, PageToken: page.Next}
}

func TestListReadsTheLabelsOfEveryType(t *testing.T) {
	server, client := start(t)
	want := feed.Page{ReadTime: noon}
	for _, at := range catalog.AssetTypes() {
		a := gcptest.Asset{Name: "//" + at.Name, Type: at.Name, Ancestors: []string{org}, Labels: map[string]string{"env": "prod"}}
		server.Put(a)
		maps := map[label.Field]label.Labels{}
		for _, m := range at.Maps {
			if strings.Contains(string(m.Field), "[]") {
				continue // the asset has no such block
			}
			maps[m.Field] = (label.Labels{})
			if m.Field == label.FieldLabels {
				maps[m.Field]["env"] = "prod"
			}
		}
		want.Assets = append(want.Assets, ownership.Observation{Name: a.Name, AssetType: a.Type, Ancestors: a.Ancestors, Time: noon, Maps: maps})
	}
	got, err := client.List(t.Context(), feed.Query{Scope: org})
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(ownership.Observation{}, "Confirmed", "UID", "Blocks")); diff != "" || err != nil {
		t.Errorf("List: %v (-want +got):\n%s", err, diff)
	}
}

func TestListHonoursScopeAndTypes(t *testing.T) {
	server, client := start(t, "b")
	server.AddProject("shop", "111")
	server.Put(gcptest.Asset{Name: "//pubsub.googleapis.com/projects/shop/topics/t", Type: "pubsub.googleapis.com/Topic"})
	server.Put(gcptest.Asset{Name: "//compute.googleapis.com/projects/shop/global/firewalls/f", Type: "compute.googleapis.com/Firewall"})
	for _, tt := range []struct {
		query feed.Query
		want  string
	}{
		{feed.Query{Scope: org}, "b"},
		{feed.Query{Scope: "folders/2"}, ""},
		{feed.Query{Scope: "projects/shop"}, "b t"},
		{feed.Query{Scope: "projects/111", AssetTypes: []string{"pubsub.googleapis.com/Topic"}}, "t"},
		{feed.Query{Scope: "projects/111", AssetTypes: []string{"compute.*"}}, ""},
	} {
		if got := pages(t, client, tt.query); got != tt.want {
			t.Errorf("%+v lists %q, want %q", tt.query, got, tt.want)
		}
	}
}

func TestListReturnsEmptyPagesWithTheirTokens(t *testing.T) {
	server, client := start(t, "a", "b", "c")
	server.SetPageSize(2)
	server.EmptyPages(true)
	if got, want := pages(t, client, feed.Query{Scope: org}), "|a b||c"; got != want {
		t.Errorf("pages = %q, want %q", got, want)
	}
}

func TestAListingIsASnapshot(t *testing.T) {
	server, client := start(t, "a", "b", "c")
	server.SetPageSize(1)
	rest := secondPage(t, client)
	server.SetClock(func() time.Time { return noon.Add(time.Hour) })
	server.Remove(bucket("b").Name)
	server.Put(bucket("a"))
	server.Put(bucket("d"))
	for want, q := range map[string]feed.Query{"b|c": rest, "c|a|d": {Scope: org}} {
		if got := pages(t, client, q); got != want {
			t.Errorf("%+v lists %q, want %q", q, got, want)
		}
	}
}

func TestListReportsAnExpiredToken(t *testing.T) {
	server, client := start(t, "a", "b")
	server.SetPageSize(1)
	rest := secondPage(t, client)
	server.ExpireTokens()
	if _, err := client.List(t.Context(), rest); !errors.Is(err, feed.ErrPageExpired) {
		t.Errorf("List = %v, want ErrPageExpired", err)
	}
}

func TestListWaitsOutTheQuota(t *testing.T) {
	server, client := start(t, "a", "b")
	server.SetPageSize(1)
	server.FailAfter(1, codes.ResourceExhausted, 8)
	var seconds []float64
	client.SetSleep(func(_ context.Context, d time.Duration) error {
		seconds = append(seconds, d.Seconds())
		return nil
	})
	if got := pages(t, client, feed.Query{Scope: org}); got != "a|b" {
		t.Errorf("pages = %q, want a|b", got)
	}
	if diff := cmp.Diff([]float64{1, 2, 4, 8, 16, 32, 60, 60}, seconds); diff != "" {
		t.Errorf("pauses (-want +got):\n%s", diff)
	}
}

func TestListStopsWaitingWhenTheContextEnds(t *testing.T) {
	server, client := start(t)
	server.FailAfter(0, codes.ResourceExhausted, -1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client.SetSleep(func(ctx context.Context, _ time.Duration) error {
		cancel()
		return gax.Sleep(ctx, time.Hour)
	})
	if _, err := client.List(ctx, feed.Query{Scope: org}); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "quota") {
		t.Errorf("List = %v, want a cancellation that names the quota", err)
	}
}

func TestListTellsRefusalsFromFailures(t *testing.T) {
	server, client := start(t)
	for _, tt := range []struct {
		code   codes.Code
		denied bool
		says   string
	}{
		{codes.PermissionDenied, true, "grant roles/cloudasset.viewer on " + org},
		{codes.InvalidArgument, true, "check the scope"},
		{codes.Unauthenticated, false, "gcloud auth"},
		{codes.Internal, false, org},
	} {
		server.FailAfter(0, tt.code, 1)
		_, err := client.List(t.Context(), feed.Query{Scope: org})
		if err == nil || errors.Is(err, feed.ErrDenied) != tt.denied || !strings.Contains(err.Error(), tt.says) {
			t.Errorf("%s gives %v; want denied: %t, saying %q", tt.code, err, tt.denied, tt.says)
		}
	}
	if _, err := client.List(t.Context(), feed.Query{Scope: "shop"}); !errors.Is(err, feed.ErrDenied) {
		t.Errorf("a bad scope gives %v, want ErrDenied", err)
	}
}

func TestOneUnlistedTypeMakesTheWholeRequestInvalid(t *testing.T) {
	server, client := start(t, "a")
	server.RefuseTypes("pubsub.googleapis.com/Topic")
	for _, name := range []string{"networking.k8s.io/Networkpolicy", "teapot.*", "pubsub.googleapis.com/Topic"} {
		_, err := client.List(t.Context(), feed.Query{Scope: org, AssetTypes: []string{bucket("a").Type, name}})
		if !errors.Is(err, feed.ErrInvalid) || !strings.Contains(err.Error(), "No RESOURCE found that matches asset type "+name) {
			t.Errorf("%s gives %v, want ErrInvalid in Google's words", name, err)
		}
	}
}

func TestATrialNamesNoTypeAndReadsOneAsset(t *testing.T) {
	server, client := start(t, "a", "b")
	server.RefuseTypes("pubsub.googleapis.com/Topic")
	if page, err := client.List(t.Context(), feed.Query{Scope: org, Trial: true}); err != nil || len(page.Assets) != 1 {
		t.Errorf("List = %+v, %v", page, err)
	}
}

func TestFeeds(t *testing.T) {
	server, client := start(t)
	want := inventory.Feed{
		Name: "projects/111/feeds/drift", Topic: "projects/shop/topics/events", ContentType: "RESOURCE",
		AssetTypes: []string{"storage.googleapis.com/Bucket"}, Condition: "temporal_asset.deleted",
	}
	server.AddProject("shop", "111")
	server.AddFeed(want)
	server.AddFeed(inventory.Feed{Name: org + "/feeds/other"})

	feeds, err := client.Feeds(t.Context(), "projects/shop")
	if diff := cmp.Diff([]inventory.Feed{want}, feeds); diff != "" || err != nil {
		t.Errorf("Feeds: %v (-want +got):\n%s", err, diff)
	}
	got, err := client.Feed(t.Context(), want.Name)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("Feed: %v (-want +got):\n%s", err, diff)
	}
	if _, err := client.Feed(t.Context(), org+"/feeds/drift"); !errors.Is(err, feed.ErrDenied) {
		t.Errorf("a missing feed gives %v, want ErrDenied", err)
	}
}

func TestATokenIsRefusedWithAnotherRequest(t *testing.T) {
	server, client := start(t, "a", "b")
	server.SetPageSize(1)
	token := secondPage(t, client).PageToken
	for _, q := range []feed.Query{{Scope: "projects/111", PageToken: token}, {Scope: org, AssetTypes: []string{bucket("a").Type}, PageToken: token}} {
		if _, err := client.List(t.Context(), q); !errors.Is(err, feed.ErrPageExpired) {
			t.Errorf("%+v gives %v, want ErrPageExpired", q, err)
		}
	}
}
