package stacksync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/stacks"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// Request is a state, a plan or code to learn a stack's ownership from.
type Request struct {
	Stack  string // its name or alias
	Source string // for the report
	// Workspace selects the stack in its tool, if the caller knows that. A stack's source knows better.
	Workspace string
	// Document is nil when there is only code.
	Document *iac.Document
	// Code is nil when it was not read. What was read before then still holds.
	Code *iac.Code
	// Applied says that the state is that of a full, successful apply. With only code, it says that this is a baseline.
	Applied bool
	// Summary names the one summary in which several baselines of code are announced. SendSummary ends it.
	Summary string
	// OnlyNewer leaves code alone if the stack has had that of a later commit.
	OnlyNewer bool
	// Baseline says that the plan is of code that is already applied, so all that it would change is drift.
	Baseline bool
	// Written is when the state was written, if that is known, and Planned when the saved plan that led
	// to it was made.
	Written, Planned time.Time
	// Current says that the state has just been fetched from its backend, so an older serial is no mistake.
	Current bool
	// Force accepts an older serial, another lineage, or a lineage that has another name.
	Force bool

	object     statefile.Object // where the state is from, if a StateSource
	token      string           // under which the stack is reserved, if it is
	unattended bool             // a notification or a tick asked for it, not a command
	counts     *records.Counts
}

// Report says what a sync did.
type Report struct {
	Stack  string `json:"stack"`
	Source string `json:"source"`
	Kind   string `json:"kind"` // "state", "plan", "baseline", "code" or "moved"
	// MovedTo is set for a state that a move has left behind, and that was not synced.
	MovedTo string `json:"moved_to,omitempty"`
	// Watched counts the cloud resources that the file claims, Written the records that changed,
	// and Released the resources that the stack claims no longer.
	Watched     int             `json:"watched"`
	Written     int             `json:"written"`
	Released    int             `json:"released"`
	Notices     int             `json:"notices"`
	Unsupported map[string]int  `json:"unsupported,omitempty"`
	Unwatched   iac.Unwatched   `json:"unwatched,omitempty"`
	Unmatched   []iac.Unmatched `json:"unmatched,omitempty"`
	// Skipped lists the resources whose records cannot be read or written.
	Skipped []stacks.Skipped `json:"skipped,omitempty"`
	// Imported lists the addresses that were imported and own nothing yet.
	Imported []string     `json:"imported,omitempty"`
	Renames  []iac.Rename `json:"renames,omitempty"`
	// Encrypted lists the addresses whose values the state does not show.
	Encrypted []string `json:"encrypted,omitempty"`
	// Stateless is true for a plan or code of a stack that has no state, as when its name is mistyped.
	Stateless bool `json:"stateless,omitempty"`
	// Code counts the keys that were evaluated, if code was. Outdated means that it was not taken, since the stack
	// has had that of a later commit.
	Code     *iac.KeyCount `json:"code,omitempty"`
	Outdated bool          `json:"outdated,omitempty"`
	// KnownRefresh is true for a state that was taken as a refresh's, and so has moved no expectation.
	KnownRefresh bool `json:"-"`
}

// syncer is one call of Sync.
type syncer struct {
	service *Service
	request Request
	policy  *policy.Policy
	token   string // under which it has taken the stack, if it reads a state
	claims  *claims
	code    *codeReading   // nil if the stack's code has never been evaluated
	file    ownership.File // without declarations
	version stacks.StateVersion
	change  records.Change
	report  Report
	mu      sync.Mutex // guards the report while pages are updated
}

// Sync learns what a stack owns. It writes only the records that change, so running it again
// resumes one that was interrupted.
func (s *Service) Sync(ctx context.Context, req Request) (*Report, error) {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return nil, err
	}
	req.Stack, req.counts = cfg.Policy.Unalias(req.Stack), cmp.Or(req.counts, &records.Counts{})
	cfg, err = s.claimName(ctx, req, cfg)
	if err != nil {
		return nil, err
	}
	y := &syncer{service: s, request: req, policy: cfg.Policy, change: records.Change{Counts: req.counts, Polls: s.Records.NewPolls()}}
	y.report = Report{Stack: cfg.Policy.Alias(req.Stack), Source: req.Source}
	switch doc := req.Document; {
	case doc == nil:
		y.report.Kind, err = "code", y.syncCode(ctx)
	case doc.Plan && req.Applied:
		err = errors.New("it is a plan, and only a state can be applied; sync the state after the apply")
	case req.Baseline:
		y.report.Kind, err = "baseline", y.syncBaseline(ctx)
	case doc.Plan:
		y.report.Kind, err = "plan", y.syncPlan(ctx)
	default:
		y.report.Kind, err = "state", y.syncState(ctx)
		if err != nil {
			s.endLease(ctx, req.Stack, cfg.Policy, y.token)
		}
	}
	if err != nil {
		return nil, err
	}
	y.report.Written, y.report.Notices = int(req.counts.Written.Load()), int(req.counts.Notices.Load())
	return &y.report, nil
}

func (y *syncer) syncState(ctx context.Context) error {
	before, err := y.begin(ctx)
	if err != nil {
		return err
	}
	if err := y.prepare(ctx, before); err != nil {
		return err
	}
	if err := y.prepareCode(ctx, before); err != nil {
		return err
	}
	if err := y.updateListed(ctx); err != nil {
		return err
	}
	if err := y.finishCode(ctx); err != nil {
		return err
	}
	// Only now, with the whole state read, can a resource's absence from it mean anything.
	if y.claims.digest() != before.ClaimsDigest {
		y.report.Released, err = y.updateUnlisted(ctx, records.TagClaimedBy(y.request.Stack))
		if err != nil {
			return err
		}
	}
	// A run that may have been an apply has a bearing on the resources that earlier states dropped.
	if y.file.Kind != ownership.RefreshedState {
		if _, err := y.updateUnlisted(ctx, records.TagUnsettledBy(y.request.Stack)); err != nil {
			return err
		}
	}
	if err := y.finish(ctx); err != nil {
		return err
	}
	return parallel.Join(
		y.service.Records.JudgePending(ctx, y.request.Stack, y.request.counts),
		y.service.Outbox.SendBatch(ctx, y.change.Batch, y.policy),
	)
}

func (y *syncer) syncPlan(ctx context.Context) error {
	st, err := y.service.changeStack(ctx, y.request.Stack, y.policy, func(st *stacks.Stack) {
		st.ClaimsDigest = "" // a plan can add claims
	})
	if err != nil {
		return err
	}
	if code := y.request.Code; code != nil {
		// The plan is the intent. Its code may be a branch's that is never merged.
		if !y.request.Baseline {
			y.request.Code = &iac.Code{Ignores: code.Ignores}
		}
		if err := y.readCode(ctx, st); err != nil {
			return err
		}
		y.code = nil
	}
	if err := y.prepare(ctx, st); err != nil {
		return err
	}
	err = y.updateListed(ctx)
	if err == nil && y.request.Document.Complete {
		_, err = y.updateUnlisted(ctx, records.TagUnsettledBy(y.request.Stack))
	}
	// If the stack was forgotten meanwhile, this lists it again, since it has claims again.
	_, stackErr := y.service.changeStack(ctx, y.request.Stack, y.policy, func(st *stacks.Stack) { st.ClaimsDigest = "" })
	return cmp.Or(err, stackErr)
}

// syncBaseline is syncPlan, with all that it opens announced as one summary.
func (y *syncer) syncBaseline(ctx context.Context) error {
	if err := y.request.Document.CheckBaseline(); err != nil {
		return err
	}
	return y.asSummary(ctx, func() error { return y.syncPlan(ctx) })
}

// asSummary has all that a baseline opens announced together.
func (y *syncer) asSummary(ctx context.Context, sync func() error) error {
	y.change.Batch = cmp.Or(y.request.Summary, "baseline of "+y.report.Stack)
	_, err := y.service.editStack(ctx, y.request.Stack, y.policy, func(_ *stacks.Stack, tx *outbox.Transaction) error {
		tx.Writes = append(tx.Writes, outbox.OpenBatch(y.change.Batch, y.service.Clock.Now()))
		return nil
	})
	if err != nil {
		return err
	}
	if y.request.Summary != "" {
		return sync()
	}
	return errors.Join(sync(), y.service.Outbox.SendBatch(ctx, y.change.Batch, y.policy))
}

// SendSummary announces what the requests with that Summary have opened.
func (s *Service) SendSummary(ctx context.Context, name string) error {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	return s.Outbox.SendBatch(ctx, name, cfg.Policy)
}

// prepare works out which records the file is about, and what kind of file it is.
func (y *syncer) prepare(ctx context.Context, before *stacks.Stack) (err error) {
	req, doc := y.request, y.request.Document
	y.file = doc.File(req.Stack)
	y.file.First, y.file.Written, y.file.Planned = before.Synced.IsZero(), req.Written, req.Planned
	y.file.Workspace, y.file.WithCode = req.Workspace, req.Code != nil
	switch {
	case req.Baseline:
		y.file.Kind, y.file.Planned = ownership.Baseline, doc.Time
	case req.Applied && !doc.Interrupted:
		y.file.Kind = ownership.AppliedState
	case !req.Written.IsZero() && before.IsKnownRefresh(y.version, y.policy):
		y.file.Kind, y.report.KnownRefresh = ownership.RefreshedState, true
	}
	if req.Code != nil {
		y.file.Ignores = req.Code.Ignores
	} else if before.HasCode {
		y.file.Ignores, err = y.service.Stacks.Ignores(ctx, req.Stack)
	}
	if err != nil {
		return err
	}
	for _, alias := range doc.Projects {
		if err := y.service.Records.LinkProject(ctx, alias); err != nil {
			return err
		}
	}
	y.claims, err = y.groupClaims(ctx)
	if err != nil {
		return err
	}
	y.report.Watched, y.report.Renames = y.claims.watched(), doc.Renames
	y.report.Unsupported, y.report.Unwatched = doc.Unsupported, doc.Unwatched
	y.report.Unmatched = slices.Concat(doc.Unmatched, y.claims.unmatched)
	y.report.Encrypted, y.report.Stateless = doc.Encrypted(), doc.Plan && y.file.First
	return nil
}

// updateListed reads the file's declarations into their records.
func (y *syncer) updateListed(ctx context.Context) error {
	ch := y.change
	ch.OnBad = func(bad *records.BadRecord) { y.reportSkipped(ctx, bad) }
	ch.Edit = func(r *records.Stored) (bool, error) {
		claim := y.claims.byID[r.Ref().ID]
		r.Key = claim.key
		file := y.file
		file.Declarations = claim.decls
		r.Learn(file, y.service.Clock.Now())
		y.code.afterState(r, y.service.Clock.Now())
		for _, c := range r.Claims {
			bareImport := c.Stack == y.request.Stack && c.IsBareImport()
			if bareImport && !y.request.Document.Plan {
				y.mu.Lock()
				y.report.Imported = append(y.report.Imported, c.Address)
				y.mu.Unlock()
			}
		}
		return r.Changed(), nil
	}
	err := y.service.Records.UpdateMany(ctx, ch, y.claims.refs, func(done int) {
		y.service.OnProgress("syncing "+y.report.Stack, done, len(y.claims.refs))
	})
	if err != nil {
		return err
	}
	slices.SortFunc(y.report.Skipped, func(a, b stacks.Skipped) int { return strings.Compare(a.Resource, b.Resource) })
	y.report.Skipped = slices.Compact(y.report.Skipped)
	slices.Sort(y.report.Imported)
	y.report.Imported = slices.Compact(y.report.Imported)
	// An asset may have been observed since its uid was looked for.
	return y.service.Records.MatchUIDs(ctx, y.claims.unseenUIDs, y.change.Renew)
}

func (y *syncer) reportSkipped(ctx context.Context, bad *records.BadRecord) {
	if errors.Is(bad, docs.ErrNewerFormat) {
		y.service.Records.NoteBad(ctx, bad) // so that the command fails
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	y.report.Skipped = append(y.report.Skipped, stacks.Skipped{Resource: y.claims.byID[bad.Doc.ID].decls[0].Name, Cause: bad.Cause.Error()})
}

// updateUnlisted tells the tagged records that the file lacks them, and returns how many that changed.
func (y *syncer) updateUnlisted(ctx context.Context, tag string) (int, error) {
	ch := y.change
	ch.Counts, ch.Skip = &records.Counts{}, y.claims.has
	ch.Edit = func(r *records.Stored) (bool, error) {
		if !r.Exists() || slices.ContainsFunc(r.FormerIDs, y.claims.has) {
			return false, nil
		}
		r.Learn(y.file, y.service.Clock.Now())
		return r.Changed(), nil
	}
	err := y.service.Records.UpdateTagged(ctx, ch, tag)
	y.request.counts.Written.Add(ch.Counts.Written.Load())
	y.request.counts.Notices.Add(ch.Counts.Notices.Load())
	return int(ch.Counts.Written.Load()), err
}
