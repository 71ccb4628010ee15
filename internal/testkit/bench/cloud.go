package main

import (
	"context"
	"log"

	"golang.org/x/sync/errgroup"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/emulator"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/fakegcs"
)

// cloud is the emulators.
type cloud struct{ firestore, pubsub, storage *emulator.Process }

// emulators starts the emulators, the first time that it is called.
func (l *lab) emulators(ctx context.Context) (*cloud, error) {
	if l.cloud != nil {
		return l.cloud, nil
	}
	fakeGCS, err := l.tool("fake-gcs-server")
	if err != nil {
		return nil, err
	}
	log.Print("starting the emulators")
	c := &cloud{}
	var starting errgroup.Group
	starting.Go(func() (err error) { c.firestore, err = emulator.Firestore(ctx); return err })
	starting.Go(func() (err error) { c.pubsub, err = emulator.PubSub(ctx); return err })
	starting.Go(func() (err error) {
		c.storage, err = fakegcs.Start(ctx, fakeGCS, fakegcs.Notifications{})
		return err
	})
	if err := starting.Wait(); err != nil {
		c.stop()
		return nil, err
	}
	l.cloud = c
	return c, nil
}

func (c *cloud) env() []string {
	return []string{
		"FIRESTORE_EMULATOR_HOST=" + c.firestore.Host, "PUBSUB_EMULATOR_HOST=" + c.pubsub.Host, "STORAGE_EMULATOR_HOST=" + c.storage.Host,
	}
}

func (c *cloud) stop() {
	for _, p := range []*emulator.Process{c.firestore, c.pubsub, c.storage} {
		if p != nil {
			p.Stop()
		}
	}
}
