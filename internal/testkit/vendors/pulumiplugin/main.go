// Command pulumiplugin lets the real Pulumi CLI manage buckets with no cloud. It is a language host
// when it is named pulumi-language-json, and otherwise the provider pulumi-resource-gcp.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

func main() {
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(s *grpc.Server) error {
		if filepath.Base(os.Args[0]) == "pulumi-language-json" {
			rpc.RegisterLanguageRuntimeServer(s, language{})
		} else {
			rpc.RegisterResourceProviderServer(s, provider{cloud: os.Getenv("CLOUD_DIR")})
		}
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(handle.Port)
	if err := <-handle.Done; err != nil {
		log.Fatal(err)
	}
}
