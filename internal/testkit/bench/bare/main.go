// Command bare is the baseline for an event: functions that make the calls that an event needs and
// nothing else. They do not even parse the message, since the URL's path names the record.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"path"
	"sync"

	"cloud.google.com/go/firestore"
	"cloud.google.com/go/pubsub/v2"
	"github.com/GoogleCloudPlatform/functions-framework-go/funcframework"
	"github.com/GoogleCloudPlatform/functions-framework-go/functions"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"
)

// Each client is made when it is first needed, so that Get pays for no other.
var (
	database = sync.OnceValue(func() *firestore.Client {
		return must(firestore.NewClient(context.Background(), need("PROJECT"), local("FIRESTORE_EMULATOR_HOST")))
	})
	publisher = sync.OnceValue(func() *pubsub.Publisher {
		p := must(pubsub.NewClient(context.Background(), need("PROJECT"), local("PUBSUB_EMULATOR_HOST"))).Publisher(need("TOPIC"))
		p.PublishSettings.CountThreshold = 1 // or it would wait 10 ms for a batch
		return p
	})
	buckets = sync.OnceValue(func() *storage.Service {
		endpoint := option.WithEndpoint("http://" + need("STORAGE_EMULATOR_HOST") + "/storage/v1/")
		return must(storage.NewService(context.Background(), endpoint, option.WithoutAuthentication()))
	})
)

func main() {
	functions.HTTP("Get", handler(get))
	functions.HTTP("Drift", handler(drift))
	functions.HTTP("Live", handler(live))
	log.Fatal(funcframework.StartHostPort("127.0.0.1", need("PORT")))
}

func handler(work func(ctx context.Context, id string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if err := work(r.Context(), path.Base(r.URL.Path)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

func get(ctx context.Context, id string) error {
	_, err := database().Collection("records").Doc(id).Get(ctx)
	return err
}

// load makes two reads.
func load(ctx context.Context, id string) (*firestore.DocumentSnapshot, error) {
	record, err := database().Collection("records").Doc(id).Get(ctx)
	if err != nil {
		return nil, err
	}
	_, err = database().Collection("stacks").Doc(need("STACK")).Get(ctx)
	return record, err
}

// live makes two reads, a commit and a live read, and then the calls of drift.
func live(ctx context.Context, id string) error {
	record, err := load(ctx, id)
	if err != nil {
		return err
	}
	if _, err := database().Collection("bare").Doc(id).Set(ctx, record.Data()); err != nil {
		return err
	}
	if _, err := buckets().Buckets.Get(id).Fields("labels").Context(ctx).Do(); err != nil {
		return err
	}
	return drift(ctx, id)
}

// drift makes two reads, two look-ups, a commit, a publish and a commit. Each commit has one write.
func drift(ctx context.Context, id string) error {
	record, err := load(ctx, id)
	if err != nil {
		return err
	}
	for _, name := range []string{need("LOCK"), need("STATE")} {
		_, err := buckets().Objects.Get(need("BUCKET"), name).Fields("generation").Context(ctx).Do()
		answer, ok := errors.AsType[*googleapi.Error](err)
		notFound := ok && answer.Code == http.StatusNotFound
		if err != nil && !notFound {
			return err
		}
	}
	item := database().Collection("bare").Doc(id)
	if _, err := item.Set(ctx, record.Data()); err != nil {
		return err
	}
	if _, err := publisher().Publish(ctx, &pubsub.Message{Data: []byte(id)}).Get(ctx); err != nil {
		return err
	}
	_, err = item.Delete(ctx)
	return err
}

// local names an emulator. Without one, a client would look for credentials.
func local(variable string) option.ClientOption { return option.WithEndpoint(need(variable)) }

func need(variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		log.Fatalf("%s is not set", variable)
	}
	return value
}

func must[T any](client T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return client
}
