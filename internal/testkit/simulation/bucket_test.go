package simulation

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

const (
	stateName = "app/default.tfstate"
	lockName  = "app/default.tflock"
	stackName = "states/app/default"
)

// bucket holds one state and its lock, and sends their notifications.
type bucket struct {
	world       *world
	state, lock statefile.Object
	content     string
	// unanswered has the time of each failed question about its objects.
	unanswered []time.Time
}

func (b *bucket) object(name string) statefile.Object {
	return statefile.Object{Bucket: "states", Name: name, Generation: b.world.now.UnixMicro(), Created: b.world.now}
}

func (b *bucket) notify(event string, o statefile.Object, overwrittenBy int64, taken func()) {
	if b.world.run.silent && o.Name == lockName {
		return
	}
	attributes := map[string]string{
		"eventType": event, "bucketId": o.Bucket, "objectId": o.Name, "objectGeneration": strconv.FormatInt(o.Generation, 10),
		"eventTime": b.world.now.Format(time.RFC3339Nano), "payloadFormat": "JSON_API_V1",
	}
	if overwrittenBy != 0 {
		attributes["overwrittenByGeneration"] = strconv.FormatInt(overwrittenBy, 10)
	}
	data := fmt.Appendf(nil, `{"kind": "storage#object", "bucket": %q, "name": %q, "generation": "%d", "timeCreated": %q}`,
		o.Bucket, o.Name, o.Generation, o.Created.Format(time.RFC3339Nano))
	b.world.publish(event+" "+o.Name, feed.Message{Data: data, Attributes: attributes}, taken)
}

func (b *bucket) write(st *state) {
	old := b.state
	b.state, b.content = b.object(stateName), st.file
	b.notify("OBJECT_FINALIZE", b.state, 0, func() { st.heard = b.world.now })
	if old.Generation != 0 {
		b.notify("OBJECT_DELETE", old, b.state.Generation, func() {})
	}
}

func (b *bucket) takeLock(r *run) {
	b.lock = b.object(lockName)
	b.notify("OBJECT_FINALIZE", b.lock, 0, func() { r.lockHeard = b.world.now })
}

func (b *bucket) removeLock() {
	b.notify("OBJECT_DELETE", b.lock, 0, func() {})
	b.lock = statefile.Object{}
}

// operation is what the lock says that it is for.
func (b *bucket) operation() string {
	if b.world.run.kind == refreshCommand {
		return "OperationTypeRefresh"
	}
	return "OperationTypeApply"
}

func (b *bucket) Stat(_ context.Context, _, name string) (statefile.Object, error) {
	o, err := answer(b.world, func() (statefile.Object, error) {
		if name == lockName {
			return b.lock, nil
		}
		return b.state, nil
	})
	if err != nil {
		b.unanswered = append(b.unanswered, b.world.now)
	}
	return o, err
}

func (b *bucket) List(context.Context, string, string) ([]statefile.Object, error) {
	return nil, errors.New("a Terraform stack needs no listing")
}

func (b *bucket) Open(_ context.Context, o statefile.Object) (io.ReadCloser, error) {
	body, err := answer(b.world, func() (io.ReadCloser, error) {
		if o == b.lock {
			return io.NopCloser(strings.NewReader(fmt.Sprintf(`{"Operation": %q}`, b.operation()))), nil
		}
		if o.Generation != b.state.Generation {
			return nil, statefile.ErrGone
		}
		return io.NopCloser(strings.NewReader(b.content)), nil
	})
	if err != nil && o.Name == lockName {
		b.unanswered = append(b.unanswered, b.world.now)
	}
	return body, err
}
