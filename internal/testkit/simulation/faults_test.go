package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/store"
)

type fault int

const (
	none       fault = iota
	refused          // the call does nothing
	answerLost       // the call works, and its caller hears that it failed
	crashed          // the call works, and its process does nothing more
	// repeated is a commit that works, is sent again by the client, and then conflicts with itself.
	repeated
)

var errInjected = errors.New("an injected failure")

func randomFaults(w *world) fault {
	if !w.chance(25) {
		return none
	}
	return pick(w, refused, refused, answerLost, crashed, repeated)
}

// call wraps each call of the store, the bucket and the destinations.
func (w *world) call(conditional bool, do func() error) error {
	current := w.running[len(w.running)-1]
	if current.crashed {
		return errInjected
	}
	w.overlap()
	kind := none
	mayFail := !current.spared && !w.calm && !w.now.Before(w.calmUntil)
	if mayFail {
		w.counts.Calls++
		kind = w.faults(w)
	}
	if kind == none || kind == repeated && !conditional {
		return do()
	}
	w.counts.Failures++
	w.log("fault %d", kind)
	w.failures = append(w.failures, w.now)
	current.failed, current.crashed = true, kind == crashed
	if kind == refused {
		return errInjected
	}
	if err := do(); err != nil || kind == repeated {
		return cmp.Or(err, store.ErrConflict)
	}
	return errInjected
}

func answer[T any](w *world, do func() (T, error)) (result T, err error) {
	var got T
	err = w.call(false, func() (err error) { got, err = do(); return err })
	if err == nil {
		result = got
	}
	return result, err
}

type flakyStore struct {
	store.Store
	world *world
}

func (s flakyStore) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	return answer(s.world, func() ([]store.Doc, error) { return s.Store.Get(ctx, refs...) })
}

func (s flakyStore) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	return answer(s.world, func() ([]store.Doc, error) { return s.Store.Find(ctx, q) })
}

func (s flakyStore) Commit(ctx context.Context, writes ...store.Write) error {
	written := map[store.Ref]bool{}
	for _, w := range writes {
		if written[w.Ref] {
			s.world.fail("a commit writes %v twice", w.Ref)
		}
		written[w.Ref] = true
	}
	conditional := slices.ContainsFunc(writes, func(w store.Write) bool { return w.Op == store.Put })
	return s.world.call(conditional, func() error { return s.Store.Commit(ctx, writes...) })
}
