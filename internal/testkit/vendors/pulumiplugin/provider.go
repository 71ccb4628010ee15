package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

type labels = map[string]string

// bucket has the properties of gcp:storage/bucket:Bucket that matter here.
type bucket struct {
	Name            string `json:"name"`
	Labels          labels `json:"labels"`
	PulumiLabels    labels `json:"pulumiLabels,omitempty"`
	EffectiveLabels labels `json:"effectiveLabels,omitempty"`
}

func toStruct(b bucket) *structpb.Struct {
	s := &structpb.Struct{}
	convert(b, s)
	return s
}

func toBucket(s *structpb.Struct) (b bucket) {
	convert(s, &b)
	return b
}

func convert(from, to any) {
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// provider keeps each bucket's live labels in a JSON file of the cloud directory.
type provider struct {
	rpc.UnimplementedResourceProviderServer
	cloud string
}

func (provider) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: "9.0.0"}, nil
}

func (provider) Configure(context.Context, *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	return &rpc.ConfigureResponse{}, nil
}

func (provider) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// Diff leaves it to the engine to compare the inputs.
func (provider) Diff(context.Context, *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	return &rpc.DiffResponse{}, nil
}

func (p provider) Create(_ context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	outputs, err := p.write(toBucket(req.GetProperties()))
	return &rpc.CreateResponse{Id: req.GetName(), Properties: outputs}, err
}

func (p provider) Update(_ context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	outputs, err := p.write(toBucket(req.GetNews()))
	return &rpc.UpdateResponse{Properties: outputs}, err
}

func (p provider) write(b bucket) (*structpb.Struct, error) {
	text, err := json.Marshal(b.Labels)
	if err != nil {
		return nil, err
	}
	b.PulumiLabels, b.EffectiveLabels = b.Labels, b.Labels
	return toStruct(b), os.WriteFile(filepath.Join(p.cloud, b.Name), text, 0o600)
}

// Read copies the live values of the owned keys, as Google's provider does.
func (p provider) Read(_ context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	b, live := toBucket(req.GetInputs()), labels{}
	text, err := os.ReadFile(filepath.Join(p.cloud, b.Name))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &live); err != nil {
		return nil, err
	}
	for key := range b.Labels {
		b.Labels[key] = live[key]
	}
	inputs := toStruct(b)
	b.PulumiLabels, b.EffectiveLabels = b.Labels, live
	return &rpc.ReadResponse{Id: req.GetId(), Inputs: inputs, Properties: toStruct(b)}, nil
}

func (p provider) Delete(_ context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, os.Remove(filepath.Join(p.cloud, req.GetId()))
}
