package hcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/hosted"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// Poll costs one request when the workspace has no new state. It never lists runs, which has a far lower rate limit.
func (s Source) Poll(ctx context.Context, at statefile.Location, read statefile.Object) (result statefile.PollResult, _ error) {
	organization, _, _ := strings.Cut(at.Stack, "/")
	if _, ok := hosted.Names(organization, 1); !ok {
		return result, nil
	}
	var answer document[workspace]
	err := s.get(ctx, "workspaces", at.State, url.Values{"include": {"current_run"}}, &answer)
	if errors.Is(err, statefile.ErrGone) {
		// The workspace is gone, unless the token has lost the whole organization.
		_, _, err = s.workspaces(ctx, organization, "", url.Values{"search[wildcard-name]": {at.State}})
		return result, err
	} else if err != nil {
		return result, err
	}

	w := answer.Data
	runByID := func(id string) (*run, error) {
		if r := answer.includedRun(id); r != nil || id == "" {
			return r, nil
		}
		var found document[*run]
		err := s.get(ctx, "runs", id, nil, &found)
		return found.Data, refusedIfGone(err)
	}
	active, err := runByID(w.activeRunID())
	if err != nil {
		return result, err
	}
	switch current := w.Relationships.CurrentState.Data.ID; {
	case current == "":
	case object(current, time.Time{}).Generation == read.Generation:
		result.State = object(current, read.Created)
	default:
		result, err = s.history(ctx, organization, w, read, runByID)
		if err != nil {
			return result, err
		}
	}
	addActiveRun(&result, w, active)
	result.Workspace = w.Attributes.Name
	return result, nil
}

// addActiveRun adds what the workspace's latest run, which may be nil, says beyond its states.
func addActiveRun(result *statefile.PollResult, w workspace, r *run) {
	isLocal := w.Attributes.ExecutionMode == "local"
	switch {
	case isLocal && w.Attributes.Locked:
		// Only the lock shows a run on someone's own machine, and it does not say when that began.
		result.Locks = []statefile.HeldLock{{Object: object(w.ID, time.Time{})}}
	case r == nil:
	case r.isApplying():
		result.Locks, result.Partial = []statefile.HeldLock{{Object: object(r.ID, r.start()), OnlyReads: r.Attributes.RefreshOnly}}, true
	case r.failedWhileApplying():
		result.Runs = append(result.Runs, *r.asEnded(time.Time{})) // in case it wrote no state
	case r.foundNoChangesSince(result.State.Created):
		result.Plan = r.plan()
	}
}

// history returns the states since the one that was read, each with its run.
func (s Source) history(ctx context.Context, organization string, w workspace, read statefile.Object, runByID func(string) (*run, error)) (result statefile.PollResult, _ error) {
	versions, from, err := s.versionsSince(ctx, cmp.Or(w.Relationships.Organization.Data.ID, organization), w, read)
	if err != nil {
		return result, err
	}
	// Of the states that one run wrote, only the last matters.
	versions = slices.CompactFunc(versions, func(a, b stateVersion) bool {
		return a.Relationships.Run == b.Relationships.Run && a.Relationships.Run.Data.ID != ""
	})
	for _, v := range slices.Backward(versions) {
		r, err := runByID(v.Relationships.Run.Data.ID)
		if err != nil {
			return result, err
		}
		var writer *statefile.FinishedRun
		state := object(v.ID, v.Attributes.CreatedAt)
		if r != nil && r.isFinished() {
			writer = r.asEnded(state.Created)
		}
		result.AddState(state, from, writer)
		from = state.Generation
	}
	return result, nil
}

// versionsSince lists from the current version back to the one that was read. from is that one's
// generation, or zero if the list does not reach it.
func (s Source) versionsSince(ctx context.Context, organization string, w workspace, read statefile.Object) (versions []stateVersion, from int64, _ error) {
	most := statefile.MaxEarlier + 1
	if read.Generation == 0 {
		most = 1
	}
	query := url.Values{"filter[organization][name]": {organization}, "filter[workspace][name]": {w.Attributes.Name}}
	for number := 1; number > 0; {
		var list document[[]stateVersion]
		query.Set("page[number]", strconv.Itoa(number))
		if err := s.client.Get(ctx, api+"state-versions", query, &list); err != nil {
			return nil, 0, refusedIfGone(err)
		}
		for _, v := range list.Data {
			isAhead := len(versions) == 0 && v.ID != w.Relationships.CurrentState.Data.ID
			switch {
			case isAhead, v.Attributes.Status == "pending", v.Attributes.Status == "discarded":
			case object(v.ID, time.Time{}).Generation == read.Generation:
				return versions, read.Generation, nil
			case len(versions) > 0 && v.Attributes.CreatedAt.Before(read.Created):
				return versions, 0, nil
			default:
				versions = append(versions, v)
				if len(versions) == most {
					return versions, 0, nil
				}
			}
		}
		number = list.Meta.Pagination.NextPage
	}
	if len(versions) == 0 {
		return nil, 0, fmt.Errorf("%w: HCP Terraform does not list the workspace's current state yet", statefile.ErrUnavailable)
	}
	return versions, 0, nil
}
