package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/alert"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Probe is how far one of doctor's test events has come.
type Probe struct {
	// Received is when the function took it in, or zero if it has not.
	Received time.Time `json:"received"`
	// Sent and Waiting list the destinations that have and have not taken its notice. The stored
	// document lists all of them as Sent.
	Sent    []string `json:"sent"`
	Waiting []string `json:"-"`
}

func probeRef(id string) store.Ref { return docs.Ref(docs.Settings, "probe "+id) }

func probeItem(id, destination string) alert.Item {
	return alert.Item{Destination: destination, Stream: docs.Digest("probe " + id)[:24], Position: 1, Purpose: alert.News}
}

// SendProbe sends a test notice to every destination, the way a real one goes.
func (o *Outbox) SendProbe(ctx context.Context, id string, p *policy.Policy) error {
	probe := Probe{Received: o.Clock.Now()}
	notice := engine.Notice{Type: engine.Probe, Sequence: 1, Time: probe.Received, Resource: "test:" + id}
	tx := Transaction{Notices: []engine.Notice{notice}}
	for _, to := range Destinations(p) {
		if o.hasEndpoint(to, p) || !isDefault(to) {
			it := probeItem(id, to)
			it.Notice, it.Queued = notice, probe.Received
			o.Queue(&tx, p, it)
			probe.Sent = append(probe.Sent, to)
		}
	}
	tx.Writes = append(tx.Writes, docs.Put(store.Doc{Ref: probeRef(id)}, probe, store.Index{Expires: probe.Received.Add(24 * time.Hour)}))
	if err := o.Commit(ctx, &tx, p); !errors.Is(err, store.ErrConflict) { // a conflict is a repeat
		return err
	}
	return nil
}

// Probe says what has become of a test event.
func (o *Outbox) Probe(ctx context.Context, id string) (Probe, error) {
	var stored Probe
	if _, err := docs.Load(ctx, o.Store, probeRef(id), &stored); err != nil {
		return stored, err
	}
	probe := Probe{Received: stored.Received}
	for _, to := range stored.Sent {
		switch queued, err := docs.Exists(ctx, o.Store, itemRef(probeItem(id, to))); {
		case err != nil:
			return probe, err
		case queued:
			probe.Waiting = append(probe.Waiting, to)
		default:
			probe.Sent = append(probe.Sent, to)
		}
	}
	return probe, nil
}
