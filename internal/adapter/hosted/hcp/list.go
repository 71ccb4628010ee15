package hcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/hosted"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

const (
	pageSize = 100
	// longestPlan is how long before its end a run may have been created.
	longestPlan = 2 * time.Hour
	// runsPage comes before the number of a page in the list of runs.
	runsPage = "runs "
)

// List returns workspaces. With q.Since it reads two lists, each newest first and only as far back as it
// must: that of new states, and that of runs which found nothing to change and so wrote none.
func (s Source) List(ctx context.Context, q statefile.Query) (statefile.Page, error) {
	names, ok := hosted.Names(q.Path, 2)
	number, listsRuns := strings.CutPrefix(q.Page, runsPage)
	switch {
	case !ok:
		return statefile.Page{}, errors.New("write hcp://ORG or hcp://ORG/WORKSPACE")
	case q.Since.IsZero():
		return s.listAll(ctx, names, number)
	case listsRuns:
		return s.listRunsWithoutChanges(ctx, names[0], number, q.Since)
	}
	return s.listNewStates(ctx, names[0], number, q.Since)
}

// workspaces returns one page, and the number of the next or "".
func (s Source) workspaces(ctx context.Context, organization, number string, query url.Values) (list document[[]workspace], next string, err error) {
	query.Set("page[size]", strconv.Itoa(pageSize))
	if number != "" {
		query.Set("page[number]", number)
	}
	err = s.client.Get(ctx, api+"organizations/"+organization+"/workspaces", query, &list)
	if errors.Is(err, statefile.ErrGone) {
		err = fmt.Errorf("%w for organization %q; check its name, and the token in TFE_TOKEN", statefile.ErrBadToken, organization)
	}
	if n := list.Meta.Pagination.NextPage; n > 0 {
		next = strconv.Itoa(n)
	}
	return list, next, err
}

// add lists a workspace, if it has a state.
func add(page *statefile.Page, organization string, w workspace, changed time.Time) {
	if w.Relationships.CurrentState.Data.ID != "" {
		at := statefile.Location{Service: statefile.HCP, Stack: organization + "/" + w.Attributes.Name, State: w.ID}
		page.Stacks = append(page.Stacks, statefile.Listed{Location: at, Changed: changed})
	}
}

func (s Source) listAll(ctx context.Context, names []string, number string) (page statefile.Page, _ error) {
	query, wantsOne := url.Values{}, len(names) == 2
	if wantsOne {
		query.Set("search[wildcard-name]", names[1])
	}
	list, next, err := s.workspaces(ctx, names[0], number, query)
	for _, w := range list.Data {
		if !wantsOne || w.Attributes.Name == names[1] {
			add(&page, names[0], w, w.Attributes.LatestChangeAt)
		}
	}
	page.Next = next
	return page, err
}

func (s Source) listNewStates(ctx context.Context, organization, number string, since time.Time) (page statefile.Page, _ error) {
	list, next, err := s.workspaces(ctx, organization, number, url.Values{"sort": {"-latest-change-at"}})
	for _, w := range list.Data {
		if w.Attributes.LatestChangeAt.Before(since) {
			next = ""
			break
		}
		add(&page, organization, w, w.Attributes.LatestChangeAt)
	}
	page.Next = cmp.Or(next, runsPage)
	return page, err
}

func (s Source) listRunsWithoutChanges(ctx context.Context, organization, number string, since time.Time) (page statefile.Page, _ error) {
	query := url.Values{"filter[current-run][status]": {noChanges}, "sort": {"-current-run.created-at"}, "include": {"current_run"}}
	list, next, err := s.workspaces(ctx, organization, number, query)
	for _, w := range list.Data {
		r := list.includedRun(w.Relationships.CurrentRun.Data.ID)
		if r == nil || r.Attributes.CreatedAt.Before(since.Add(-longestPlan)) {
			next = ""
		} else if !r.end().Before(since) {
			add(&page, organization, w, r.end())
		}
	}
	if next != "" {
		page.Next = runsPage + next
	}
	return page, err
}
