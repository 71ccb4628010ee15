package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// language runs buckets.json, which is a list of buckets. One with no name makes the program fail.
type language struct {
	rpc.UnimplementedLanguageRuntimeServer
}

func (language) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: "1.0.0"}, nil
}

func (language) GetRequiredPackages(context.Context, *rpc.GetRequiredPackagesRequest) (*rpc.GetRequiredPackagesResponse, error) {
	return &rpc.GetRequiredPackagesResponse{}, nil
}

func (language) Run(ctx context.Context, req *rpc.RunRequest) (*rpc.RunResponse, error) {
	var buckets []bucket
	text, err := os.ReadFile(filepath.Join(req.GetInfo().GetProgramDirectory(), "buckets.json"))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &buckets); err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient(req.GetMonitorAddress(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	monitor := rpc.NewResourceMonitorClient(conn)
	stack, err := monitor.RegisterResource(ctx, &rpc.RegisterResourceRequest{Type: "pulumi:pulumi:Stack", Name: req.GetProject() + "-" + req.GetStack()})
	if err != nil {
		return nil, err
	}
	for _, b := range buckets {
		if b.Name == "" {
			return &rpc.RunResponse{Error: "a bucket needs a name"}, nil
		}
		_, err := monitor.RegisterResource(ctx, &rpc.RegisterResourceRequest{
			Type: "gcp:storage/bucket:Bucket", Name: b.Name, Parent: stack.GetUrn(), Custom: true, Object: toStruct(b),
			AcceptSecrets: true, AdditionalSecretOutputs: []string{"effectiveLabels", "pulumiLabels"},
		})
		if err != nil {
			return nil, err
		}
	}
	return &rpc.RunResponse{}, nil
}
