package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"cloud.google.com/go/pubsub/v2"
	"google.golang.org/api/option"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp"
	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/bucket"
	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/inventory"
	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/projects"
	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/resource"
	"github.com/driftsentinel/drift-sentinel/internal/adapter/notify/topic"
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/ingest"
)

// The variables that point a client at a plaintext server, for services that have no emulator.
const (
	AssetEndpoint           = "DRIFT_ASSET_ENDPOINT"
	ResourceManagerEndpoint = "DRIFT_RESOURCE_MANAGER_ENDPOINT"
	LiveReadEndpoint        = "DRIFT_LIVE_READ_ENDPOINT"
)

// Clients makes each of Google's clients once, when it is first needed.
type Clients struct {
	config    Config
	pubsub    lazy[*pubsub.Client]
	bucket    lazy[*bucket.Client]
	inventory lazy[*inventory.Client]
	projects  lazy[*projects.Client]
	resources lazy[*resource.Client]
}

// NewClients makes no client yet.
func NewClients(c Config) *Clients { return &Clients{config: c} }

// lazy is sync.OnceValues, except that a failure is not kept.
type lazy[T any] struct {
	mu    sync.Mutex
	value atomic.Pointer[T]
}

func (l *lazy[T]) get(build func() (T, error)) (T, error) {
	if v := l.value.Load(); v != nil {
		return *v, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if v := l.value.Load(); v != nil {
		return *v, nil
	}
	v, err := build()
	if err == nil {
		l.value.Store(&v)
	}
	return v, err
}

func closeIfMade[T io.Closer](l *lazy[T]) error {
	if v := l.value.Load(); v != nil {
		return (*v).Close()
	}
	return nil
}

// Close closes the clients that were made.
func (c *Clients) Close() error {
	return errors.Join(closeIfMade(&c.pubsub), closeIfMade(&c.inventory), closeIfMade(&c.projects))
}

// PubSub returns the Pub/Sub client. name is any topic or subscription, for its project.
func (c *Clients) PubSub(name string) (*pubsub.Client, error) {
	return c.pubsub.get(func() (*pubsub.Client, error) {
		project, _, _ := strings.Cut(strings.TrimPrefix(name, "projects/"), "/")
		return pubsub.NewClient(context.Background(), project, option.WithGRPCConnectionPool(1))
	})
}

// Topic returns the topic of that name.
func (c *Clients) Topic(name string) (*topic.Topic, error) {
	client, err := c.PubSub(name)
	if err != nil {
		return nil, err
	}
	return topic.New(client, name), nil
}

// reject publishes a message to the reject topic, without the parts that Pub/Sub would refuse.
func (c *Clients) reject(ctx context.Context, m feed.Message) error {
	const maxData, maxAttributes, maxKey, maxValue = 9 << 20, 100, 256, 1024
	t, err := c.Topic(c.config.RejectTopic)
	if err != nil {
		return err
	}
	attributes := map[string]string{ingest.CauseAttribute: m.Attributes[ingest.CauseAttribute]}
	for key, value := range m.Attributes {
		validKey := key != "" && len(key) <= maxKey && !strings.HasPrefix(key, "goog")
		fits := len(attributes) < maxAttributes && len(value) <= maxValue
		if validKey && fits {
			attributes[key] = value
		}
	}
	return t.Send(ctx, m.Data[:min(len(m.Data), maxData)], attributes)
}

func (c *Clients) grpcOptions(variable string) ([]option.ClientOption, bool) {
	if addr := c.config.Getenv(variable); addr != "" {
		return gcp.Loopback(addr), true
	}
	offWithStorageEmulator := variable != AssetEndpoint && c.config.Getenv("STORAGE_EMULATOR_HOST") != ""
	return nil, c.config.reachesGoogle() && !offWithStorageEmulator
}

// Assets returns the Cloud Asset client.
func (c *Clients) Assets() (*inventory.Client, error) {
	options, _ := c.grpcOptions(AssetEndpoint)
	return c.inventory.get(func() (*inventory.Client, error) { return inventory.New(context.Background(), options...) })
}

// List implements scan.Inventory.
func (c *Clients) List(ctx context.Context, q feed.Query) (feed.Page, error) {
	client, err := c.Assets()
	if err != nil {
		return feed.Page{}, err
	}
	return client.List(ctx, q)
}

// CanLookUp reports whether this process may ask Resource Manager.
func (c *Clients) CanLookUp() bool {
	_, ok := c.grpcOptions(ResourceManagerEndpoint)
	return ok
}

// Lookup implements projectids.Resolver.
func (c *Clients) Lookup(ctx context.Context, idOrNumber string) (ownership.ProjectAlias, error) {
	options, _ := c.grpcOptions(ResourceManagerEndpoint)
	client, err := c.projects.get(func() (*projects.Client, error) { return projects.New(context.Background(), options...) })
	if err != nil {
		return ownership.ProjectAlias{}, err
	}
	return client.Lookup(ctx, idOrNumber)
}

// Read implements liveread.Reader.
func (c *Clients) Read(ctx context.Context, get catalog.Request) (map[label.Field]label.Labels, error) {
	standIn, storageEmulator := c.config.Getenv(LiveReadEndpoint), c.config.Getenv("STORAGE_EMULATOR_HOST")
	if get.Host == "storage.googleapis.com" {
		standIn = cmp.Or(storageEmulator, standIn)
	}
	switch {
	case standIn != "":
		return resource.StandIn(standIn).Read(ctx, get)
	case storageEmulator != "" || !c.config.reachesGoogle():
		return nil, fmt.Errorf("%w: a process on SQLite or an emulator does not reach Google's APIs; set %s", feed.ErrDenied, LiveReadEndpoint)
	}
	client, err := c.resources.get(func() (*resource.Client, error) { return resource.New(context.Background()) })
	if err != nil {
		return nil, err
	}
	return client.Read(ctx, get)
}

func (c *Clients) storageOptions() ([]option.ClientOption, bool) {
	if host := c.config.Getenv("STORAGE_EMULATOR_HOST"); host != "" {
		return bucket.Emulator(host), true
	}
	return nil, c.config.reachesGoogle()
}

// Objects returns Cloud Storage, which is connected to when it is first used.
func (c *Clients) Objects() statefile.Objects { return lazyBucket{c} }

// lazyBucket implements statefile.Objects.
type lazyBucket struct{ clients *Clients }

func (b lazyBucket) client() (*bucket.Client, error) {
	return b.clients.bucket.get(func() (*bucket.Client, error) {
		options, _ := b.clients.storageOptions()
		return bucket.New(context.Background(), options...)
	})
}

func (b lazyBucket) Stat(ctx context.Context, in, name string) (statefile.Object, error) {
	client, err := b.client()
	if err != nil {
		return statefile.Object{}, err
	}
	return client.Stat(ctx, in, name)
}

func (b lazyBucket) List(ctx context.Context, in, prefix string) ([]statefile.Object, error) {
	client, err := b.client()
	if err != nil {
		return nil, err
	}
	return client.List(ctx, in, prefix)
}

func (b lazyBucket) Open(ctx context.Context, object statefile.Object) (io.ReadCloser, error) {
	client, err := b.client()
	if err != nil {
		return nil, err
	}
	return client.Open(ctx, object)
}
