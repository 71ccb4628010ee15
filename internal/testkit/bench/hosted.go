package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store/memory"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

const workspaces, bucketsPerWorkspace = 100, 40

// hostedEstate is a sentinel that has synced the workspaces of a stand-in for HCP Terraform.
type hostedEstate struct {
	*metered
	app.UseCases
	service  *hostedtest.Server
	cleanups []func()
	err      error
}

func (e *hostedEstate) Cleanup(do func()) { e.cleanups = append(e.cleanups, do) }
func (e *hostedEstate) Error(args ...any) { e.err = errors.New(fmt.Sprint(args...)) }

func (e *hostedEstate) close() {
	for _, do := range e.cleanups {
		do()
	}
}

func hostedBacklog(ctx context.Context, _ *lab, r *report) error {
	for _, row := range []struct {
		work    string
		prepare func(*hostedEstate, context.Context) (work func() error, err error)
	}{
		{"A tick with 4,000 due records", (*hostedEstate).makeDue},
		{"A new policy that opens 4,000 findings", (*hostedEstate).ignoreDrift},
	} {
		e := &hostedEstate{metered: &metered{now: time.Now().UTC()}}
		requests, err := e.requestsOf(ctx, row.prepare)
		e.close()
		if err != nil {
			return err
		}
		r.limit(row.work+" on 100 hosted workspaces, requests for each", requests/workspaces, ratio, atMost(3))
	}
	return nil
}

func (e *hostedEstate) requestsOf(ctx context.Context, prepare func(*hostedEstate, context.Context) (func() error, error)) (float64, error) {
	if err := e.onboard(ctx); err != nil {
		return 0, err
	}
	work, err := prepare(e, ctx)
	if err != nil {
		return 0, err
	}
	e.now = e.now.Add(10 * time.Minute)
	e.service.TakeRequests()
	cost, err := e.count(work)
	err = errors.Join(err, e.err, expect("notices", int(cost.notices), workspaces*bucketsPerWorkspace))
	return float64(len(e.service.TakeRequests())), err
}

func (e *hostedEstate) onboard(ctx context.Context) error {
	e.service = hostedtest.NewHCP(e, e.Now)
	e.meter.Store = &memory.Store{}
	e.UseCases = app.Wire(app.Options{
		Store: &e.meter, Grace: settings.Grace{Period: 5 * time.Minute}, Clock: e, Endpoints: e, IsServer: true,
		Getenv: func(name string) string { return e.service.Env[name] },
	})
	e.Service = e.Ingest
	for i := range workspaces {
		var state strings.Builder
		if err := synthetic.WriteStateFrom(&state, i*bucketsPerWorkspace, bucketsPerWorkspace, 1); err != nil {
			return err
		}
		e.service.Start(fmt.Sprint("workspace-", i), hostedtest.Apply).Finish(state.String())
	}
	e.now = e.now.Add(time.Hour)
	const url = "hcp://" + hostedtest.Organization
	found, err := e.Sync.Locations(ctx, url)
	err = errors.Join(err, e.Sync.Watch(ctx, url, found, e.now))
	for _, at := range found {
		e.now = e.now.Add(time.Second) // within the service's rate
		_, syncErr := e.Sync.SyncLocation(ctx, stacksync.Request{}, at)
		err = errors.Join(err, syncErr)
	}
	return err
}

func (e *hostedEstate) driftAll(ctx context.Context) error {
	for i := range workspaces * bucketsPerWorkspace {
		bucket := synthetic.Applied(i)
		if err := e.Process(ctx, feed.Message{Data: synthetic.Change(bucket, bucket.Relabelled().At(e.now))}); err != nil {
			return err
		}
	}
	return nil
}

// makeDue lets every bucket drift while the service refuses the token, so that each waits for the grace period.
func (e *hostedEstate) makeDue(ctx context.Context) (func() error, error) {
	e.service.Fail(http.StatusUnauthorized, -1)
	defer e.service.Fail(0, 0)
	return func() error { return e.tick(ctx) }, e.driftAll(ctx)
}

// ignoreDrift lets every bucket drift under a rule. The work is the rule's removal, with the tick that ends it.
func (e *hostedEstate) ignoreDrift(ctx context.Context) (func() error, error) {
	apply := func(policy string) error {
		_, err := e.Admin.SetPolicy(ctx, policy)
		err = errors.Join(err, e.Admin.Rejudge(ctx))
		e.now = e.now.Add(time.Minute)
		return errors.Join(err, e.tick(ctx))
	}
	return func() error { return apply("rules: []") }, errors.Join(apply("rules: [{match: {key: env}, ignore: true}]"), e.driftAll(ctx))
}
