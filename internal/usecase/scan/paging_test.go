package scan_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/scan"
)

// threePages has six drifted buckets. The stand-in refuses a page's request if more than its token has changed.
func threePages(t *testing.T) (*rig.Rig, *gcptest.Server) {
	t.Helper()
	r, server := rig.WithInventory(t)
	r.Manage(rig.Buckets(6)...)
	r.Pass(ownership.InventoryLag)
	for _, name := range rig.Buckets(6) {
		r.List(server, name, "data")
	}
	return r, server
}

func wantWholeScan(r *rig.Rig, server *gcptest.Server, requests int) {
	r.Helper()
	if got := r.Findings(); strings.Count(got, "team open") != 6 || server.Listings() != requests {
		r.Errorf("%d requests, want %d; findings: %s", server.Listings(), requests, got)
	}
}

func TestAScanOfThreePagesIsDatedByItsFirst(t *testing.T) {
	r, server := threePages(t)
	firstAnswer := r.Now().Add(30 * time.Second)
	report, err := r.Scan.Run(t.Context(), project)
	r.Must(err)
	wantWholeScan(r, server, 3)
	if !report.ReadTime.Equal(firstAnswer) {
		t.Errorf("the scan is dated %v, want %v", report.ReadTime, firstAnswer)
	}
}

func TestATickAsksForTheNextPage(t *testing.T) {
	r, server := threePages(t)
	askForScan(r)
	if got := server.Listings(); got != 2 {
		t.Fatalf("one invocation made %d requests, want 2", got)
	}
	r.Wait(10*time.Minute, time.Minute)
	wantWholeScan(r, server, 3)
}

func TestAnotherInstanceResumesAScanAtThePageThatFailed(t *testing.T) {
	r, server := threePages(t)
	server.FailAfter(1, codes.Internal, 1)
	askForScan(r)
	r.UseCases = app.Wire(r.Options)
	r.Wait(30*time.Minute, time.Minute)
	wantWholeScan(r, server, 4)
}

func TestAScanBeginsAgainWhenItsTokenIsTooOld(t *testing.T) {
	r, server := threePages(t)
	askForScan(r)
	r.Pass(73 * time.Hour)
	r.Wait(10*time.Minute, time.Minute)
	wantWholeScan(r, server, 2+1+3)
}

func TestListAllReadsThreePages(t *testing.T) {
	r, _ := threePages(t)
	var sizes []int
	q := feed.Query{Scope: project.Scope, AssetTypes: []string{bucketType}}
	_, err := scan.ListAll(t.Context(), r.Options.Inventory, q, func(page []ownership.Observation) { sizes = append(sizes, len(page)) })
	if len(sizes) != 3 || err != nil {
		t.Errorf("pages of %v assets, and %v", sizes, err)
	}
}
