// Package pulumicloud reads states and updates from Pulumi Cloud.
package pulumicloud

import (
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
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

var service = hosted.Service{
	Name: "Pulumi Cloud", AddressVariable: "PULUMI_BACKEND_URL", DefaultAddress: "https://api.pulumi.com", TokenVariable: "PULUMI_ACCESS_TOKEN",
	AuthScheme: "token", Accept: "application/vnd.pulumi+8",
	PerSecond: 10, // the service publishes no limit
}

// Source implements stacksync.StateSource.
type Source struct {
	client *hosted.Client
	clock  clock.Clock
}

// New returns a Source for the service that the environment names.
func New(getenv func(string) string, c clock.Clock) Source {
	return Source{hosted.New(service, getenv, c), c}
}

type stackList struct {
	Stacks []struct {
		Project string `json:"projectName"`
		Stack   string `json:"stackName"`
		// LastUpdate is when it started, in Unix seconds. It is 0 while the update runs, and nil before the first.
		LastUpdate *int64 `json:"lastUpdate"`
	} `json:"stacks"`
	Next string `json:"continuationToken"`
}

// List returns stacks. The service cannot sort them by change, so a pass reads every page.
func (s Source) List(ctx context.Context, q statefile.Query) (page statefile.Page, _ error) {
	names, ok := hosted.Names(q.Path, 3)
	if !ok {
		return page, errors.New("write pulumi://ORG, pulumi://ORG/PROJECT or pulumi://ORG/PROJECT/STACK")
	}
	query := url.Values{"organization": {names[0]}}
	if len(names) > 1 {
		query.Set("project", names[1])
	}
	if q.Page != "" {
		query.Set("continuationToken", q.Page)
	}
	var list stackList
	err := s.client.Get(ctx, "/api/user/stacks", query, &list)
	if errors.Is(err, statefile.ErrGone) || errors.Is(err, statefile.ErrRefused) {
		err = fmt.Errorf("%w for organization %q; check its name, and the token in PULUMI_ACCESS_TOKEN", statefile.ErrBadToken, names[0])
	}
	for _, st := range list.Stacks {
		if st.LastUpdate == nil {
			continue
		}
		path, changed := []string{names[0], st.Project, st.Stack}, time.Unix(*st.LastUpdate, 0).UTC()
		isRunning := *st.LastUpdate == 0
		if isRunning {
			changed = s.clock.Now()
		}
		if !changed.Before(q.Since) && slices.Equal(path[:len(names)], names) {
			name := strings.Join(path, "/")
			page.Stacks = append(page.Stacks, statefile.Listed{Location: statefile.Location{Service: statefile.PulumiCloud, Stack: name, State: name}, Changed: changed})
		}
	}
	page.Next = list.Next
	return page, err
}

// pathOf returns the stack's place in the API.
func pathOf(at statefile.Location) (string, error) {
	if names, ok := hosted.Names(at.State, 3); !ok || len(names) != 3 {
		return "", fmt.Errorf("%w: Pulumi Cloud has no stack of such a name", statefile.ErrRefused)
	}
	return "/api/stacks/" + at.State, nil
}

type stack struct {
	Version   int64 `json:"version"`
	Operation *struct {
		Kind    string `json:"kind"`
		Started int64  `json:"started"`
	} `json:"currentOperation"`
}

// Poll costs one request when the stack has no new update. A state's generation is its update's version.
func (s Source) Poll(ctx context.Context, at statefile.Location, read statefile.Object) (result statefile.PollResult, _ error) {
	path, err := pathOf(at)
	if err != nil {
		return result, err
	}
	var st stack
	err = s.client.Get(ctx, path, nil, &st)
	if errors.Is(err, statefile.ErrGone) || errors.Is(err, statefile.ErrRefused) {
		// The fault is the stack's, unless the token has lost the whole organization.
		if _, listErr := s.List(ctx, statefile.Query{Path: at.State}); listErr != nil || errors.Is(err, statefile.ErrGone) {
			return result, listErr
		}
	}
	switch {
	case err != nil:
		return result, err
	case st.Version == read.Generation:
		result.State = read
	default:
		if st.Version < read.Generation { // the stack was removed and made again
			read = statefile.Object{}
		}
		result, err = s.history(ctx, path, read)
	}
	if op := st.Operation; op != nil && op.Kind != "preview" {
		lock := statefile.Object{Generation: op.Started, Created: time.Unix(op.Started, 0).UTC()}
		result.Locks = []statefile.HeldLock{{Object: lock, OnlyReads: op.Kind == "refresh"}}
	}
	return result, err
}

// history returns the states since the one that was read, each with its run.
func (s Source) history(ctx context.Context, path string, read statefile.Object) (result statefile.PollResult, _ error) {
	var answer struct {
		Updates []statefile.PulumiUpdate `json:"updates"` // newest first
	}
	most := statefile.MaxEarlier + 1
	if read.Generation == 0 {
		most = 1
	}
	const underWay = 1 // an update that has not finished is listed too
	if err := s.client.Get(ctx, path+"/updates", url.Values{"pageSize": {strconv.Itoa(most + underWay)}, "page": {"1"}}, &answer); err != nil {
		return result, err
	}
	updates := slices.DeleteFunc(answer.Updates, func(u statefile.PulumiUpdate) bool {
		return !u.IsFinished() || u.Kind == "preview" || u.Version <= read.Generation
	})
	for _, u := range slices.Backward(updates[:min(len(updates), most)]) {
		start, end := time.Unix(u.StartTime, 0).UTC(), time.Unix(u.EndTime, 0).UTC()
		result.AddState(statefile.Object{Generation: u.Version, Created: end}, u.Version-1, u.Run(fmt.Sprint("update ", u.Version), start, end))
	}
	if len(updates) == 0 {
		result.State = read
	}
	return result, nil
}
