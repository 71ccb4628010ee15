// Command empty is the baseline for a cold start: a function that links the Firestore and Pub/Sub
// clients and does nothing.
package main

import (
	"log"
	"net/http"
	"os"
	"runtime"

	"cloud.google.com/go/firestore"
	"cloud.google.com/go/pubsub/v2"
	"github.com/GoogleCloudPlatform/functions-framework-go/funcframework"
	"github.com/GoogleCloudPlatform/functions-framework-go/functions"
)

func main() {
	// Without a reference, the linker would drop the clients.
	runtime.KeepAlive([]any{firestore.NewClient, (*firestore.DocumentRef).Get, pubsub.NewClient, (*pubsub.Publisher).Publish})
	functions.HTTP("Empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	log.Fatal(funcframework.StartHostPort("127.0.0.1", os.Getenv("PORT")))
}
