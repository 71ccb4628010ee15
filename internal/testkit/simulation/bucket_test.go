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
	// operation is what the lock says that it is for. The notifications of a silent lock are lost.
	operation string
	silent    bool
	// unanswered is when a question about its objects last failed.
	unanswered time.Time
}

func (b *bucket) object(name string) statefile.Object {
	return statefile.Object{Bucket: "states", Name: name, Generation: b.world.now.UnixMicro(), Created: b.world.now}
}

func (b *bucket) notify(event string, o statefile.Object, overwrittenBy int64) {
	if b.silent && o.Name == lockName {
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
	b.world.publish(event+" "+o.Name, feed.Message{Data: data, Attributes: attributes}, func() {
		beforeItsState := b.state.Created.Before(o.Created)
		if o == b.lock && beforeItsState {
			b.world.run.lockWasSeen = true
		}
	})
}

func (b *bucket) write(content string) {
	old := b.state
	b.state, b.content = b.object(stateName), content
	b.notify("OBJECT_FINALIZE", b.state, 0)
	if old.Generation != 0 {
		b.notify("OBJECT_DELETE", old, b.state.Generation)
	}
}

func (b *bucket) setLock(held bool) {
	if held {
		b.lock = b.object(lockName)
		b.notify("OBJECT_FINALIZE", b.lock, 0)
		return
	}
	b.notify("OBJECT_DELETE", b.lock, 0)
	b.lock = statefile.Object{}
}

func (b *bucket) Stat(_ context.Context, _, name string) (statefile.Object, error) {
	o, err := answer(b.world, func() (statefile.Object, error) {
		if name == lockName {
			return b.lock, nil
		}
		return b.state, nil
	})
	if err != nil {
		b.unanswered = b.world.now
	}
	return o, err
}

func (b *bucket) List(context.Context, string, string) ([]statefile.Object, error) {
	return nil, errors.New("a Terraform stack needs no listing")
}

func (b *bucket) Open(_ context.Context, o statefile.Object) (io.ReadCloser, error) {
	body, err := answer(b.world, func() (io.ReadCloser, error) {
		if o == b.lock {
			return io.NopCloser(strings.NewReader(fmt.Sprintf(`{"Operation": %q}`, b.operation))), nil
		}
		if o.Generation != b.state.Generation {
			return nil, statefile.ErrGone
		}
		return io.NopCloser(strings.NewReader(b.content)), nil
	})
	if err != nil && o.Name == lockName {
		b.unanswered = b.world.now
	}
	return body, err
}
