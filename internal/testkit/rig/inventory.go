package rig

import (
	"context"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp"
	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/inventory"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
)

// slowInventory makes each page take half a minute of the rig's time.
type slowInventory struct {
	*inventory.Client
	rig *Rig
}

func (s *slowInventory) List(ctx context.Context, q feed.Query) (feed.Page, error) {
	s.rig.Pass(30 * time.Second)
	return s.Client.List(ctx, q)
}

// WithInventory returns a rig that scans a stand-in for Cloud Asset, two assets to a page.
func WithInventory(t *testing.T) (*Rig, *gcptest.Server) {
	t.Helper()
	server, err := gcptest.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	client, err := inventory.New(t.Context(), gcp.Loopback(server.Addr)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	slow := &slowInventory{Client: client}
	slow.rig = New(t, func(o *app.Options) { o.Inventory = slow })
	server.SetClock(slow.rig.Now)
	server.SetPageSize(2)
	return slow.rig, server
}

// List puts a bucket in the inventory.
func (r *Rig) List(server *gcptest.Server, name, team string) {
	server.Put(gcptest.Asset{
		Name: "//storage.googleapis.com/" + name, Type: "storage.googleapis.com/Bucket", Ancestors: []string{"projects/1"},
		Time: r.Now(), Labels: Labels{"cost-center": "cc-1", "team": team},
	})
}
