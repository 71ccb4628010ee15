package statefile

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Objects reads Cloud Storage.
type Objects interface {
	Stat(ctx context.Context, bucket, name string) (Object, error)
	List(ctx context.Context, bucket, prefix string) ([]Object, error)
	Open(ctx context.Context, object Object) (io.ReadCloser, error)
}

// Bucket is the source of states that are kept in Cloud Storage.
type Bucket struct{ Objects Objects }

// List returns the stacks under "BUCKET/PREFIX", all on one page. The prefix is a folder, or one state's name.
func (b Bucket) List(ctx context.Context, q Query) (page Page, _ error) {
	bucket, prefix, _ := strings.Cut(q.Path, "/")
	if bucket == "" {
		return page, errors.New("it names no bucket; write gs://BUCKET/PREFIX")
	}
	objects, err := b.Objects.List(ctx, bucket, prefix)
	for _, object := range objects {
		within := prefix == "" || object.Name == prefix || strings.HasPrefix(object.Name, strings.TrimSuffix(prefix, "/")+"/")
		if at, role := Locate(bucket, object.Name); within && role == State {
			page.Stacks = append(page.Stacks, Listed{Location: at, Changed: object.Created})
		}
	}
	page.Stacks = slices.CompactFunc(page.Stacks, func(a, b Listed) bool { return a.Location == b.Location })
	return page, err
}

// Poll looks for the lock first. If there is none, the state seen next explains every earlier apply.
func (b Bucket) Poll(ctx context.Context, at Location, read Object) (snapshot PollResult, _ error) {
	for _, name := range []string{at.Lock, at.State} {
		objects, err := b.find(ctx, at, name)
		if err != nil {
			return snapshot, err
		}
		for _, object := range objects {
			switch where, role := Locate(at.Bucket, object.Name); {
			case object.Generation == 0 || where.Stack != at.Stack:
			case role == Lock && at.Pulumi():
				snapshot.Locks = append(snapshot.Locks, HeldLock{Object: object})
			case role == Lock:
				onlyReads, err := b.onlyReads(ctx, object)
				if err != nil {
					return snapshot, err
				}
				snapshot.Locks = append(snapshot.Locks, HeldLock{object, onlyReads})
			case snapshot.State.Generation == 0 || object.Created.After(snapshot.State.Created):
				snapshot.State = object
			}
		}
	}
	// Pulumi writes its state after each step, and only at the end what kind of run it was.
	snapshot.Partial = at.Pulumi() && len(snapshot.Locks) > 0
	isNew := snapshot.State.Generation != 0 && snapshot.State.Generation != read.Generation
	if at.Pulumi() && isNew && !snapshot.Partial {
		return b.withHistory(ctx, at, snapshot, read)
	}
	return snapshot, nil
}

// onlyReads looks at the operation in a Terraform lock. A lock can rule an apply out but never in, since
// "apply -refresh-only" names itself an apply. One that is gone, encrypted or damaged rules nothing out.
func (b Bucket) onlyReads(ctx context.Context, lock Object) (bool, error) {
	body, err := b.Objects.Open(ctx, lock)
	if errors.Is(err, ErrGone) || errors.Is(err, ErrRefused) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer body.Close()
	const maxLock = 64 << 10
	var info struct{ Operation string }
	isJSON := json.UnmarshalRead(io.LimitReader(body, maxLock), &info) == nil
	return isJSON && slices.Contains([]string{"OperationTypeRefresh", "OperationTypePlan"}, info.Operation), nil
}

func (b Bucket) find(ctx context.Context, at Location, name string) ([]Object, error) {
	if at.Pulumi() {
		return b.Objects.List(ctx, at.Bucket, name)
	}
	object, err := b.Objects.Stat(ctx, at.Bucket, name)
	return []Object{object}, err
}

// Open downloads a state.
func (b Bucket) Open(ctx context.Context, _ Location, state Object) (io.ReadCloser, error) {
	return b.Objects.Open(ctx, state)
}
