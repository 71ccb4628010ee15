package sentinel_test

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/sentinel"
)

const bucketType, topicType = "storage.googleapis.com/Bucket", "pubsub.googleapis.com/Topic"

func (r *rig) scan(types ...string) *sentinel.ScanReport {
	r.Helper()
	report, err := r.Scan(r.Context(), feed.Query{Scope: project.Scope, AssetTypes: types})
	r.must(err)
	return report
}

// wantRefusals checks what doctor would name, and that no scan has failed.
func (r *rig) wantRefusals(want ...string) {
	r.Helper()
	v, err := r.Vitals(r.Context())
	r.must(err)
	var got []string
	for _, refusal := range v.Refusals {
		got = append(got, refusal.AssetType)
	}
	if !slices.Equal(got, want) || len(v.Troubles) > 0 {
		r.Fatalf("refusals: %q, want %q; troubles: %v", got, want, v.Troubles)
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
			r, server := withInventory(t)
			server.RefuseTypes(refused...)
			server.HideRefusedType()
			r.manage("b0")
			r.list(server, "b0", "data")

			if got := r.scan().RefusedTypes; !slices.Equal(got, refused) {
				t.Errorf("refused: %q, want %q", got, refused)
			}
			r.wantFindings("b0 team open")
			r.wantRefusals(refused...)
			halvings := bits.Len(uint(len(all)))
			if got, most := server.Listings(), 1+2*(halvings+1)*len(refused); got > most {
				t.Errorf("%d requests, want at most %d", got, most)
			}
		})
	}
}

func TestAScanConcludesNothingAboutARefusedType(t *testing.T) {
	r, server := withInventory(t)
	r.manage("lost")
	r.edit("lost", "team", "billing")
	server.RefuseTypes(bucketType)
	r.scan()
	r.wantFindings("")
	r.scan(topicType)
	r.wantRefusals(bucketType)

	server.RefuseTypes()
	r.scan()
	r.wantFindings("lost deleted open")
	r.wantRefusals()
}

func TestAScanEndsNoWaitOfARefusedType(t *testing.T) {
	r, server := withInventory(t)
	r.manage("b0")
	r.edit("b0", "team", "billing")
	r.list(server, "b0", "billing")
	r.wait(time.Minute, time.Minute)
	_, err := r.trySync(r.state(labels{"cost-center": "cc-1", "team": "data"}, "b0"))
	r.must(err)
	r.wait(8*time.Hour, time.Hour)
	waiting := r.findings()

	server.RefuseTypes(bucketType)
	r.scan()
	r.wantFindings(waiting)

	server.RefuseTypes()
	r.scan()
	r.wantFindings("b0 team open")
	if waiting == r.findings() {
		t.Error("the key never waited")
	}
}

func TestAScanWhoseOnlyTypeIsRefusedListsNothing(t *testing.T) {
	r, server := withInventory(t)
	r.list(server, "b0", "data")
	server.RefuseTypes(topicType)
	if got := r.scan(topicType); got.Assets != 0 || !slices.Equal(got.RefusedTypes, []string{topicType}) {
		t.Errorf("got %+v", got)
	}
	r.wait(7*24*time.Hour, 24*time.Hour)
	r.wantRefusals(topicType)
	r.wait(2*24*time.Hour, 24*time.Hour)
	r.wantRefusals()
}

func TestTicksCarryOnWhenATypeIsRefusedHalfwayThrough(t *testing.T) {
	r, server := withInventory(t)
	r.manage(buckets(6)...)
	for _, name := range buckets(6) {
		r.list(server, name, "data")
	}
	r.must(r.Process(t.Context(), feed.Message{Data: []byte(`{"command": "scan", "scope": "projects/1"}`)}))
	server.RefuseTypes(topicType)
	r.wait(30*time.Minute, time.Minute)

	if got := r.findings(); strings.Count(got, "team open") != 6 {
		t.Errorf("findings: %s", got)
	}
	r.wantRefusals(topicType)
}

func TestNoTypeIsBlamedForAnotherRefusal(t *testing.T) {
	r, server := withInventory(t)
	server.FailAfter(0, codes.InvalidArgument, 1)
	r.scan()
	r.wantRefusals()

	server.RefuseScope(project.Scope)
	before := server.Listings()
	if _, err := r.Scan(t.Context(), project); !errors.Is(err, feed.ErrDenied) || server.Listings() != before+2 {
		t.Errorf("a bad scope gives %v after %d requests, want ErrDenied after 2", err, server.Listings()-before)
	}
	r.wantRefusals()
}
