//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/slacktest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

type (
	labels = map[string]string
	object = map[string]any
)

// The labels of a bucket as its code declares them, and after each of two edits.
var (
	declared = labels{"env": "prod", "cost-center": "cc-1042"}
	changed  = labels{"env": "dev", "cost-center": "cc-1042"}
	stripped = labels{"env": "prod"}
)

func encode(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

func envelope(message []byte) []byte { return encode(object{"message": object{"data": message}}) }

// recorded returns a file of a real apply of nine resources, after which env was edited on each.
func recorded(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "testdata", "managed-changed", name))
	must(t, err)
	return content
}

func lines(text []byte) [][]byte { return slices.Collect(bytes.Lines(text)) }

func buckets(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("bucket-%04d", i))
	}
	return names
}

// bucketState is a Terraform state in which each bucket has the declared labels.
func bucketState(lineage string, names ...string) []byte {
	var instances []object
	for _, name := range names {
		instances = append(instances, object{"index_key": name, "attributes": object{
			"id": name, "name": name, "project": terraformtest.ProjectID,
			"labels": declared, "terraform_labels": declared, "effective_labels": declared,
		}})
	}
	return state(lineage, "google_storage_bucket", instances)
}

func state(lineage, resourceType string, instances []object) []byte {
	return encode(object{"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": lineage, "resources": []object{{
		"mode": "managed", "type": resourceType, "name": "all", "provider": `provider["registry.terraform.io/hashicorp/google"]`,
		"instances": instances,
	}}})
}

// edits returns the feed's messages about a change that is made to each bucket now.
func edits(before, after labels, names ...string) (messages [][]byte) {
	for _, name := range names {
		messages = append(messages, terraformtest.Change{Bucket: name, Time: time.Now(), Before: before, After: after}.Message())
	}
	return messages
}

// module is a root module of two buckets, in a cloud of its own.
type module struct {
	*terraformtest.Workdir
	t     *testing.T
	cloud *terraformtest.Cloud
}

func newModule(t *testing.T, program string) *module {
	t.Helper()
	cloud := terraformtest.NewCloud()
	t.Cleanup(func() {
		cloud.Close()
		expect(t, "requests that tried to leave loopback", cloud.Refused(), nil)
	})
	w, err := terraformtest.NewWorkdir(t.TempDir(), testenv.Tool(t, program), testenv.Plugins(t), cloud)
	must(t, err)
	w.Env = append(w.Env, testenv.CollectLessEnv)
	return &module{w, t, cloud}
}

func (m *module) declare(invoices, exports labels) {
	m.t.Helper()
	must(m.t, m.Write("main.tf.json", string(encode(object{"resource": object{"google_storage_bucket": object{
		"invoices": object{"name": "invoices", "location": "US", "labels": invoices},
		"exports":  object{"name": "exports", "location": "US", "labels": exports},
	}}}))))
}

func (m *module) run(args ...string) {
	m.t.Helper()
	m.output(args...)
}

func (m *module) output(args ...string) []byte {
	m.t.Helper()
	out, err := m.Run(m.t.Context(), args...)
	must(m.t, err)
	return out
}

const slackChannel = "#drift"

func (s *site) newSlack() *slacktest.Server {
	slack := slacktest.New(s.t, time.Now)
	s.setenv("DRIFT_SLACK_WEBHOOK_URL", slack.WebhookURL(slackChannel))
	return slack
}

var digestHeadline = regexp.MustCompile(`^\*?(\d+) resources?`)

// accountedFor counts resources as a reader would: by a digest's headline, and one for any other post.
func accountedFor(posts []slacktest.Post) (resources int) {
	for _, post := range posts {
		n := 1
		if headline := digestHeadline.FindStringSubmatch(post.Text); headline != nil {
			n, _ = strconv.Atoi(headline[1]) // only digits match
		}
		resources += n
	}
	return resources
}

// cable carries connections to a server, except while it is cut.
type cable struct {
	addr string

	mu   sync.Mutex
	cut  bool
	ends []net.Conn
}

func newCable(t *testing.T, to string) *cable {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	c := &cable{addr: listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		c.setCut(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.connect(near, to)
		}
	}()
	return c
}

func (c *cable) connect(near net.Conn, to string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cut {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", to)
	if err != nil {
		near.Close()
		return
	}
	c.ends = append(c.ends, near, far)
	carry := func(from, to net.Conn) {
		_, _ = io.Copy(to, from) // it ends when either side closes
		to.Close()
	}
	go carry(near, far)
	go carry(far, near)
}

func (c *cable) setCut(cut bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, end := range c.ends {
		end.Close()
	}
	c.cut, c.ends = cut, nil
}
