package scan_test

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/scan"
)

const bucketType, topicType = "storage.googleapis.com/Bucket", "pubsub.googleapis.com/Topic"

func scanTypes(r *rig.Rig, types ...string) *scan.Report {
	r.Helper()
	report, err := r.Scan.Run(r.Context(), feed.Query{Scope: project.Scope, AssetTypes: types})
	r.Must(err)
	return report
}

// wantRefusals checks what doctor would name, and that no scan has failed.
func wantRefusals(r *rig.Rig, want ...string) {
	r.Helper()
	v, err := r.Query.HealthReport(r.Context())
	r.Must(err)
	var got []string
	for _, refusal := range v.Refusals {
		got = append(got, refusal.AssetType)
	}
	if !slices.Equal(got, want) || len(v.Failures) > 0 {
		r.Fatalf("refusals: %q, want %q; troubles: %v", got, want, v.Failures)
	}
}

func TestAScanFindsTheRefusedTypesAndGoesOn(t *testing.T) {
	all := catalog.DefaultAssetTypes()
	for name, refused := range map[string][]string{
		"none":    nil,
		"one":     {topicType},
		"several": {all[0], all[1], catalog.ProjectType, topicType, all[len(all)-1]},
	} {
		t.Run(name, func(t *testing.T) {
			r, server := rig.WithInventory(t)
			server.RefuseTypes(refused...)
			server.HideRefusedType()
			r.Manage("b0")
			r.List(server, "b0", "data")

			if got := scanTypes(r).RefusedTypes; !slices.Equal(got, refused) {
				t.Errorf("refused: %q, want %q", got, refused)
			}
			r.WantFindings("b0 team open")
			wantRefusals(r, refused...)
			halvings := bits.Len(uint(len(all)))
			if got, most := server.Listings(), 1+2*(halvings+1)*len(refused); got > most {
				t.Errorf("%d requests, want at most %d", got, most)
			}
		})
	}
}

func TestAScanConcludesNothingAboutARefusedType(t *testing.T) {
	r, server := rig.WithInventory(t)
	r.Manage("lost")
	r.Edit("lost", "team", "billing")
	r.Pass(ownership.InventoryLag)
	server.RefuseTypes(bucketType)
	scanTypes(r)
	r.WantFindings("")
	scanTypes(r, topicType)
	wantRefusals(r, bucketType)

	server.RefuseTypes()
	scanTypes(r)
	r.WantFindings("lost deleted open")
	wantRefusals(r)
}

func TestAScanEndsNoWaitOfARefusedType(t *testing.T) {
	r, server := rig.WithInventory(t)
	r.Manage("b0")
	r.Edit("b0", "team", "billing")
	r.List(server, "b0", "billing")
	r.Wait(time.Minute, time.Minute)
	_, err := r.TrySync(r.State(rig.Labels{"cost-center": "cc-1", "team": "data"}, "b0"))
	r.Must(err)
	r.Wait(8*time.Hour, time.Hour)
	waiting := r.Findings()

	server.RefuseTypes(bucketType)
	scanTypes(r)
	r.WantFindings(waiting)

	server.RefuseTypes()
	scanTypes(r)
	r.WantFindings("b0 team open")
	if waiting == r.Findings() {
		t.Error("the key never waited")
	}
}

func TestAScanWhoseOnlyTypeIsRefusedListsNothing(t *testing.T) {
	r, server := rig.WithInventory(t)
	r.List(server, "b0", "data")
	server.RefuseTypes(topicType)
	if got := scanTypes(r, topicType); got.Assets != 0 || !slices.Equal(got.RefusedTypes, []string{topicType}) {
		t.Errorf("got %+v", got)
	}
	r.Wait(7*24*time.Hour, 24*time.Hour)
	wantRefusals(r, topicType)
	r.Wait(2*24*time.Hour, 24*time.Hour)
	wantRefusals(r)
}

func TestTicksCarryOnWhenATypeIsRefusedHalfwayThrough(t *testing.T) {
	r, server := rig.WithInventory(t)
	r.Manage(rig.Buckets(6)...)
	for _, name := range rig.Buckets(6) {
		r.List(server, name, "data")
	}
	r.Must(r.Ingest.Process(t.Context(), feed.Message{Data: []byte(`{"command": "scan", "scope": "projects/1"}`)}))
	server.RefuseTypes(topicType)
	r.Wait(30*time.Minute, time.Minute)

	if got := r.Findings(); strings.Count(got, "team open") != 6 {
		t.Errorf("findings: %s", got)
	}
	wantRefusals(r, topicType)
}

func TestNoTypeIsBlamedForAnotherRefusal(t *testing.T) {
	r, server := rig.WithInventory(t)
	server.FailAfter(0, codes.InvalidArgument, 1)
	scanTypes(r)
	wantRefusals(r)

	server.RefuseScope(project.Scope)
	before := server.Listings()
	if _, err := r.Scan.Run(t.Context(), project); !errors.Is(err, feed.ErrDenied) || server.Listings() != before+2 {
		t.Errorf("a bad scope gives %v after %d requests, want ErrDenied after 2", err, server.Listings()-before)
	}
	wantRefusals(r)
}
