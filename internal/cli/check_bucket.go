package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// readBucket returns the states under a bucket's URL. One that cannot be read stops no other.
func (r *checkRun) readBucket(ctx context.Context, url string) (states []checked, _ error) {
	config, err := r.settings(setup{cloud: true})
	if err != nil {
		return nil, err
	}
	clients := app.NewClients(config)
	defer clients.Close()
	bucket := statefile.Bucket{Objects: clients.Objects()}
	page, err := bucket.List(ctx, statefile.Query{Path: strings.TrimPrefix(url, "gs://")})
	if err != nil {
		return nil, err
	} else if len(page.Stacks) == 0 {
		return nil, errors.New("no state was found there; name a bucket or a prefix that holds .tfstate files or Pulumi stacks")
	}
	slices.SortStableFunc(page.Stacks, func(a, b statefile.Listed) int { return b.Changed.Compare(a.Changed) })
	for i, listed := range page.Stacks {
		r.progress.show("states in "+url, i, len(page.Stacks))
		doc, err := r.readState(ctx, bucket, listed.Location)
		if err != nil {
			r.printError(fmt.Errorf("%s: %w", listed.URL(), err))
			r.hasFailed = true
			continue
		}
		if later := slices.IndexFunc(states, func(f checked) bool { return hasMovedOn(doc, f.doc) }); later >= 0 {
			r.warnf("%s is left out, since its state has moved to stack %s", listed.URL(), states[later].stack)
			continue
		}
		r.warnEncrypted(listed.URL(), doc.Encrypted())
		states = append(states, checked{stack: listed.Stack, doc: doc, found: true, workspace: listed.Workspace(), inBucket: true})
	}
	return states, nil
}

func (r *checkRun) readState(ctx context.Context, bucket statefile.Bucket, at statefile.Location) (*iac.Document, error) {
	held, err := bucket.Poll(ctx, at, statefile.Object{})
	if err != nil {
		return nil, err
	}
	if len(held.Locks) > 0 {
		r.warnf("stack %s is locked, so what an apply is changing may show as drift", at.Stack)
	}
	body, err := bucket.Open(ctx, at, held.State)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return reader.Read(body)
}

// hasMovedOn reports whether a state is what a move to another place has left behind.
func hasMovedOn(state, later *iac.Document) bool {
	isSameHistory := state.Lineage != "" && state.Lineage == later.Lineage && state.Serial <= later.Serial
	return isSameHistory && len(later.Resources) > 0 && overlap(state, later)
}
