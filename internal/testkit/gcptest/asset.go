package gcptest

import (
	"maps"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/asset/apiv1/assetpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Asset is a resource in the inventory.
type Asset struct {
	Name, Type string
	Ancestors  []string
	Time       time.Time // its updateTime; the server's clock if zero
	Labels     map[string]string
}

// change is one entry of the log. A snapshot is a length of the log, so taking one costs nothing.
type change struct {
	asset *Asset // nil for a removal
	at    time.Time
	// next is the index of the asset's next change, or zero while there is none.
	next int
}

// liveIn reports whether the change holds the asset as it was in a snapshot.
func (c change) liveIn(snapshot int) bool {
	current := c.next == 0 || c.next >= snapshot
	return c.asset != nil && current
}

// Put adds or replaces an asset. Listings that have begun do not see it.
func (s *Server) Put(a Asset) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Time.IsZero() {
		a.Time = s.now()
	}
	a.Ancestors, a.Labels = slices.Clone(a.Ancestors), maps.Clone(a.Labels)
	s.record(a.Name, &a)
}

// Remove deletes an asset. Listings that have begun still see it.
func (s *Server) Remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record(name, nil)
}

func (s *Server) record(name string, a *Asset) {
	if i, ok := s.latest[name]; ok {
		s.log[i].next = len(s.log)
	}
	s.latest[name] = len(s.log)
	s.log = append(s.log, change{asset: a, at: s.now()})
}

func (a *Asset) proto(content assetpb.ContentType) *assetpb.Asset {
	pb := &assetpb.Asset{Name: a.Name, AssetType: a.Type, Ancestors: a.Ancestors, UpdateTime: timestamppb.New(a.Time)}
	if content == assetpb.ContentType_RESOURCE {
		pb.Resource = &assetpb.Resource{Data: a.data()}
	}
	return pb
}

func (a *Asset) data() *structpb.Struct {
	data := &structpb.Struct{Fields: map[string]*structpb.Value{"name": structpb.NewStringValue(catalog.ShortName(a.Name))}}
	if len(a.Labels) == 0 {
		return data
	}
	labels := data
	for step := range strings.SplitSeq(labelsPath(a.Type), ".") {
		inner := &structpb.Struct{Fields: map[string]*structpb.Value{}}
		labels.Fields[step], labels = structpb.NewStructValue(inner), inner
	}
	for key, value := range a.Labels {
		labels.Fields[key] = structpb.NewStringValue(value)
	}
	return data
}

func labelsPath(assetType string) string {
	if t, ok := catalog.Asset(assetType); ok {
		for _, m := range t.Maps {
			if m.Field == label.FieldLabels {
				return m.Paths[0]
			}
		}
	}
	return "labels"
}
