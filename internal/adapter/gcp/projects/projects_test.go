package projects_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp"
	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/projects"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
)

func TestLookup(t *testing.T) {
	server, err := gcptest.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	client, err := projects.New(t.Context(), gcp.Loopback(server.Addr)...)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	want := ownership.ProjectAlias{ID: "shop", Number: "111"}
	server.AddProject(want.ID, want.Number)

	for _, name := range []string{want.ID, want.Number} {
		if got, err := client.Lookup(t.Context(), name); got != want || err != nil {
			t.Errorf("Lookup(%s) = %v, %v; want %v", name, got, err, want)
		}
	}
	if _, err := client.Lookup(t.Context(), "other"); !errors.Is(err, feed.ErrDenied) || !strings.Contains(err.Error(), "roles/browser") {
		t.Errorf("Lookup(other) = %v; want ErrDenied with the role to grant", err)
	}
	if got := server.Lookups(); got != 3 {
		t.Errorf("three lookups made %d calls", got)
	}
}
