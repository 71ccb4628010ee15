package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
)

const (
	busyServices, busyAnnotations, busyDeploys = 1600, 25, 48
	// overlappingTicks is how many are sent at once.
	overlappingTicks = 3
)

func busyName(i int) string {
	return fmt.Sprintf("//run.googleapis.com/projects/demo/locations/europe-west1/services/service-%04d", i)
}

// busyRecords measures a function whose ticks must judge, and write, many large records.
func busyRecords(ctx context.Context, l *lab, r *report) error {
	d, err := l.deploy(ctx, "busy", 1)
	if err != nil {
		return err
	}
	defer d.close()
	size, err := d.addBusyRecords(ctx)
	if err != nil {
		return err
	}
	if _, err := d.app.Admin.SetPolicy(ctx, "require: [{match: {asset_type: run.googleapis.com/Service}, labels: {owner: {}}}]"); err != nil {
		return err
	}
	s, err := d.function().serve(ctx)
	if err != nil {
		return err
	}
	defer s.stop()
	s.client.Timeout = 10 * time.Minute
	tick := request{body: synthetic.Push(docs.Encode(feed.Command{Name: feed.Tick}))}
	const maxRounds = 10
	for round, hasDue := 0, true; hasDue && round < maxRounds; round++ {
		postErr := parallel.Each(overlappingTicks, make([]struct{}, overlappingTicks), func(struct{}) error { return s.post(ctx, tick) })
		due, err := d.app.Options.Store.Find(ctx, store.Query{Kind: docs.Records, DueBy: time.Now(), Limit: 1})
		if err := errors.Join(postErr, err); err != nil {
			return err
		}
		hasDue = len(due) > 0
	}
	peak, err := s.memoryMiB(residentPeak)
	r.limit(fmt.Sprintf("Function's peak memory, three ticks at once on 1,600 records of %d KB", size/1000), peak, mebibytes, underMiB(300))
	return errors.Join(err, d.expectPublished(ctx, noticeTopic, busyServices))
}

// addBusyRecords stores copies of one busy record, all of them due, and returns its size.
func (d *deployment) addBusyRecords(ctx context.Context) (size int, _ error) {
	original, err := busyRecord(ctx)
	if err != nil {
		return 0, err
	}
	var writes []store.Write
	for i := range busyServices {
		doc := original
		doc.Ref, doc.Due = records.Ref(busyName(i)), time.Now()
		doc.Body = bytes.ReplaceAll(doc.Body, []byte(busyName(0)), []byte(busyName(i)))
		writes = append(writes, store.Write{Op: store.Set, Doc: doc})
	}
	return len(original.Body), docs.CommitAll(ctx, d.app.Options.Store, writes)
}

// busyRecord returns the record of a Cloud Run service that was deployed many times yesterday.
func busyRecord(ctx context.Context) (store.Doc, error) {
	db, yesterday := &memory.Store{}, &metered{now: time.Now().UTC().Add(-24 * time.Hour)}
	sentinel := app.Wire(app.Options{Store: db, Clock: yesterday}).Ingest
	for deploy := range busyDeploys {
		yesterday.now = yesterday.now.Add(time.Minute)
		annotations := map[string]string{}
		for i := range busyAnnotations {
			annotations[fmt.Sprintf("deploy.example.com/detail-%02d", i)] = fmt.Sprintf("%060d", deploy)
		}
		event := fmt.Appendf(nil, `{"asset": {"name": %q, "assetType": "run.googleapis.com/Service", "updateTime": %q,
			"resource": {"data": {"metadata": {"labels": {"team": "web"}, "annotations": %s}}}}}`,
			busyName(0), yesterday.now.Format(time.RFC3339), docs.Encode(annotations))
		if err := sentinel.Process(ctx, feed.Message{Data: event}); err != nil {
			return store.Doc{}, err
		}
	}
	found, err := db.Get(ctx, records.Ref(busyName(0)))
	if err != nil {
		return store.Doc{}, err
	}
	return found[0], nil
}
