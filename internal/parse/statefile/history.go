package statefile

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/input"
)

// PulumiUpdate is one entry of a Pulumi stack's history, in a bucket or in Pulumi Cloud.
type PulumiUpdate struct {
	Version int64  `json:"version"` // only in Pulumi Cloud
	Kind    string `json:"kind"`
	Result  string `json:"result"`
	// These are Unix seconds.
	StartTime int64 `json:"startTime"`
	EndTime   int64 `json:"endTime"`
	// Environment names the flags and the variables that were given.
	Environment map[string]string `json:"environment"`
}

// IsFinished reports whether the update has ended, with any result. One that is "awaiting" has, and
// leaves the rest of its work to the next.
func (u PulumiUpdate) IsFinished() bool {
	return !slices.Contains([]string{"", "not-started", "in-progress"}, u.Result)
}

// isPartial reports whether a flag, or the variable that stands for it, left resources out.
func (u PulumiUpdate) isPartial() bool {
	isGiven := func(name string) bool { return u.Environment[name] != "" && u.Environment[name] != "false" }
	return slices.ContainsFunc(PulumiNarrowingFlags, func(flag string) bool {
		return isGiven("pulumi.flag."+flag) || isGiven("pulumi.env."+PulumiVariable(flag))
	})
}

// PulumiNarrowingFlags lists the flags with which an update or a destroy leaves resources out.
var PulumiNarrowingFlags = []string{"target", "target-replace", "exclude", "exclude-protected"}

// PulumiVariable returns the environment variable that gives one of Pulumi's flags.
func PulumiVariable(flag string) string {
	return "PULUMI_OPTION_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Run returns the update as a run.
func (u PulumiUpdate) Run(id string, start, end time.Time) *FinishedRun {
	run := &FinishedRun{Run: ownership.Run{ID: id, Start: start.UTC(), End: end.UTC()}, Failed: u.Result != "succeeded"}
	switch u.Kind {
	case "refresh":
		run.Kind = ownership.RefreshRun
	case "update", "destroy":
		// A CLI that records no flags at all might have had a target.
		recordsFlags := u.Environment["pulumi.version"] != ""
		run.FullApply = !run.Failed && recordsFlags && !u.isPartial()
	}
	return run
}

// historyEntry is the two objects that Pulumi writes after each run, while it still holds the lock.
type historyEntry struct{ update, checkpoint Object }

// withHistory adds the runs since the state that was last read, and the checkpoints that they left.
func (b Bucket) withHistory(ctx context.Context, at Location, now PollResult, read Object) (PollResult, error) {
	if read.Generation == 0 {
		read = Object{Created: now.State.Created} // only the newest state's own run matters
	}
	entries, err := b.historySince(ctx, at, read.Created)
	if err != nil {
		return now, err
	}
	if len(entries) > MaxEarlier {
		entries, read = entries[len(entries)-MaxEarlier:], Object{}
	}
	snapshot, from := PollResult{Locks: now.Locks}, read.Generation
	for i, entry := range entries {
		run, err := b.readRun(ctx, entry.update)
		if err != nil {
			return now, err
		}
		state := entry.checkpoint
		state.Created = entry.update.Created
		wrote := func(state Object) bool { return run != nil && state.Generation != 0 && run.Covers(state.Created) }
		switch {
		case i == 0 && wrote(read):
			continue
		case i == len(entries)-1 && wrote(now.State):
			state = now.State
		case run == nil, state.Generation == 0:
			from = 0
			continue
		}
		snapshot.AddState(state, from, run)
		from = state.Generation
	}
	if snapshot.State != now.State { // as after "pulumi state delete", which leaves no entry
		snapshot.AddState(now.State, from, nil)
	}
	return snapshot, nil
}

// historySince returns the stack's entries from a time on, oldest first.
func (b Bucket) historySince(ctx context.Context, at Location, since time.Time) (entries []historyEntry, _ error) {
	before, after, _ := strings.Cut(at.State, ".pulumi/stacks/")
	folder := before + ".pulumi/history/" + strings.TrimSuffix(after, ".json") + "/"
	objects, err := b.Objects.List(ctx, at.Bucket, folder)
	byName := make(map[string]Object, len(objects))
	for _, object := range objects {
		byName[object.Name] = object
	}
	for _, object := range objects {
		name, inFolder := strings.CutPrefix(object.Name, folder)
		stem, suffix, isUpdate := strings.Cut(name, ".history.json")
		isOwn := inFolder && !strings.Contains(name, "/")
		if isOwn && isUpdate && !object.Created.Before(since) {
			entries = append(entries, historyEntry{object, byName[folder+stem+".checkpoint.json"+suffix]})
		}
	}
	slices.SortFunc(entries, func(a, b historyEntry) int { return a.update.Created.Compare(b.update.Created) })
	return entries, err
}

// readRun returns nil for an entry that cannot be understood. The run is dated by the bucket's clock.
func (b Bucket) readRun(ctx context.Context, entry Object) (*FinishedRun, error) {
	body, err := b.Objects.Open(ctx, entry)
	if errors.Is(err, ErrGone) || errors.Is(err, ErrRefused) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer body.Close()
	update, ok := decodeUpdate(body)
	if !ok {
		return nil, nil
	}
	const rounding = 2 * time.Second // of both times, and the writing of the entry
	length := time.Duration(update.EndTime-update.StartTime)*time.Second + rounding
	return update.Run(entry.Name, entry.Created.Add(-length), entry.Created), nil
}

func decodeUpdate(body io.Reader) (update PulumiUpdate, ok bool) {
	const maxEntry = 8 << 20 // it holds the stack's configuration
	text, err := input.Decode(body)
	if err != nil {
		return update, false
	}
	defer text.Close()
	err = json.UnmarshalRead(io.LimitReader(text, maxEntry), &update)
	return update, err == nil && update.IsFinished()
}
