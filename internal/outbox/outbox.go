// Package outbox delivers notices. Each is committed together with the change that it announces,
// and stays in the store until its destination has taken it.
package outbox

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/clock"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

const (
	// itemLease is how long an item is left to the writer that committed it.
	itemLease = 15 * time.Second
	// sendTimeout bounds one delivery, so that a hanging destination cannot hold up an event for long.
	sendTimeout = 5 * time.Second
)

// Endpoints finds the client for a destination. It returns an *alert.Failure if this process has none.
type Endpoints interface {
	Endpoint(name string, d policy.Destination) (Endpoint, error)
}

// Endpoint is the client for one destination. One of Publisher and Chat is set.
type Endpoint struct {
	Publisher alert.Publisher
	Chat      alert.Chat
	// Fingerprint changes when the destination is configured anew, which ends its backoff.
	Fingerprint string
}

// Config is what an Outbox works with.
type Config struct {
	Store     store.Store
	Endpoints Endpoints // nil for a process that sends nothing
	// IsServer is true for the function and the local server, whose destinations are the deployment's.
	// Any other writer leaves to them what it cannot send.
	IsServer bool
	Workers  int
	// OnNotice is called with each notice once it is committed. It may be called concurrently.
	OnNotice func(engine.Wire)
	Clock    clock.Clock
	Log      *slog.Logger
}

// Outbox queues and sends notices. Any number may share a store.
type Outbox struct {
	Config
	retryAt sync.Map // by destination, when writers in this process may try it again
}

// New returns an Outbox.
func New(c Config) *Outbox { return &Outbox{Config: c} }

// Transaction is one atomic commit: some documents, and the items that announce their change.
type Transaction struct {
	Writes  []store.Write
	Notices []engine.Notice
	items   []alert.Item
}

// Size returns the bytes of the transaction's documents.
func (tx *Transaction) Size() (bytes int) {
	for _, w := range tx.Writes {
		bytes += len(w.Body)
	}
	return bytes
}

// Queue adds items to a transaction, and leases those that this writer will publish itself.
func (o *Outbox) Queue(tx *Transaction, p *policy.Policy, items ...alert.Item) {
	for _, it := range items {
		if o.isUnused(it.Destination, p) {
			continue
		}
		if endpoint, _ := o.endpoint(it.Destination, p); endpoint.Publisher != nil && !o.failedLately(it.Destination) {
			it.Claimed = o.Clock.Now().Add(itemLease)
		}
		tx.items, tx.Writes = append(tx.items, it), append(tx.Writes, itemWrite(it, p))
	}
}

// Commit commits a transaction and then sends what it can. The rest waits for a tick.
func (o *Outbox) Commit(ctx context.Context, tx *Transaction, p *policy.Policy) error {
	if err := o.Store.Commit(ctx, tx.Writes...); err != nil {
		return err
	}
	for _, n := range tx.Notices {
		wire := n.Wire()
		o.Log.InfoContext(ctx, "notice", "type", wire.Type, "resource", wire.Resource, "id", wire.ID, "sequence", wire.Sequence)
		o.OnNotice(wire)
	}
	byDestination := map[string][]alert.Item{}
	for _, it := range tx.items {
		byDestination[it.Destination] = append(byDestination[it.Destination], it)
	}
	err := parallel.Each(o.Workers, slices.Sorted(maps.Keys(byDestination)), func(name string) error {
		switch endpoint, _ := o.endpoint(name, p); {
		case endpoint.Publisher != nil:
			return o.newSender(name, endpoint, p).publishCommitted(ctx, byDestination[name])
		case endpoint.Chat != nil:
			return o.newSender(name, endpoint, p).postCommitted(ctx, byDestination[name])
		}
		return nil
	})
	if err != nil {
		o.Log.WarnContext(ctx, "a notice waits for the next tick", "cause", err.Error())
	}
	return nil
}

// Redactions returns the writes that hide a record's sensitive values in its unsent items.
func (o *Outbox) Redactions(ctx context.Context, stream string, r *ownership.Record) (writes []store.Write, err error) {
	err = docs.Visit(ctx, o.Store, store.Query{Kind: docs.Outbox, Tag: docs.Tag("of", stream)}, func(doc store.Doc, it *alert.Item) error {
		it.Redact(r)
		writes = append(writes, docs.Put(doc, it, doc.Index))
		return nil
	})
	return writes, err
}

func itemRef(it alert.Item) store.Ref { return store.Ref{Kind: docs.Outbox, ID: it.ID()} }

func itemWrite(it alert.Item, p *policy.Policy) store.Write {
	return docs.Set(itemRef(it), it, store.Index{
		Tags:    []string{docs.Tag("to", it.Destination), docs.Tag("of", it.Stream)},
		Expires: it.Queued.Add(max(p.History.Std(), policy.Default().History.Std())),
	})
}

func queueOf(destination string) store.Query {
	return store.Query{Kind: docs.Outbox, Tag: docs.Tag("to", destination)}
}
