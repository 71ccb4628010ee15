package inventory

import (
	"testing"

	"cloud.google.com/go/asset/apiv1/assetpb"
	"google.golang.org/protobuf/types/known/structpb"
)

func TestAnUnreadableAssetIsKeptWithUnknownMaps(t *testing.T) {
	tests := map[string]struct {
		labels  *structpb.Value
		unknown string // wire format
		known   bool
	}{
		"whole":                    {labels: structpb.NewNullValue(), known: true},
		"with other new fields":    {labels: structpb.NewNullValue(), unknown: "\xf8\x01\x01\xf2\x01\x02hi", known: true},
		"truncated":                {labels: structpb.NewNullValue(), unknown: "\xf8\x01\x01\xf2\x01\x02\x08\x01"},
		"labels that are not maps": {labels: structpb.NewStringValue("x")},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			a := &assetpb.Asset{
				Name: "//storage.googleapis.com/b", AssetType: "storage.googleapis.com/Bucket",
				Resource: &assetpb.Resource{Data: &structpb.Struct{Fields: map[string]*structpb.Value{"labels": tt.labels}}},
			}
			a.ProtoReflect().SetUnknown([]byte(tt.unknown))
			if o, ok := observe(a); !ok || o.Name != a.GetName() || (o.Maps != nil) != tt.known {
				t.Errorf("observe = %+v, %t; want it kept, with maps known: %t", o, ok, tt.known)
			}
		})
	}
}
