package sentinel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/iac"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// SyncRequest is a state, a plan or code to learn a stack's ownership from.
type SyncRequest struct {
	Stack  string // its name or alias
	Source string // for the report
	// Document is nil when there is only code.
	Document *iac.Document
	// Ignores is nil when the code was not read. What was read before then still holds.
	Ignores ownership.Ignores
	// Applied says that the state is that of a full, successful apply.
	Applied bool
	// Force accepts an older serial, another lineage, or a lineage that has another name.
	Force bool

	object     statefile.Object // where the state is from, if a bucket
	token      string           // under which the stack is reserved, if it is
	unattended bool
	tally      *tally
}

// SyncReport says what a sync did.
type SyncReport struct {
	Stack  string `json:"stack"`
	Source string `json:"source"`
	Kind   string `json:"kind"` // "state", "plan" or "code"
	// Watched counts the cloud resources that the file claims, Written the records that changed,
	// and Released the resources that the stack claims no longer.
	Watched     int             `json:"watched"`
	Written     int             `json:"written"`
	Released    int             `json:"released"`
	Notices     int             `json:"notices"`
	Unsupported map[string]int  `json:"unsupported,omitempty"`
	Unwatched   iac.Unwatched   `json:"unwatched,omitempty"`
	Unmatched   []iac.Unmatched `json:"unmatched,omitempty"`
	// Imported lists the addresses that were imported and own nothing yet.
	Imported []string     `json:"imported,omitempty"`
	Renames  []iac.Rename `json:"renames,omitempty"`
	// Encrypted lists the addresses whose values the state does not show.
	Encrypted []string `json:"encrypted,omitempty"`
	// Stateless is true for a plan of a stack that has no state, as when its name is mistyped.
	Stateless bool `json:"stateless,omitempty"`
}

// syncer is one run of Sync.
type syncer struct {
	*Sentinel
	SyncRequest
	cfg      *settings
	claims   *claims
	evidence ownership.Evidence
	change   change
	report   SyncReport
}

// Sync learns what a stack owns. It writes only the records that change, so running it again
// resumes one that was interrupted.
func (s *Sentinel) Sync(ctx context.Context, req SyncRequest) (*SyncReport, error) {
	cfg, err := s.loadSettings(ctx)
	if err != nil {
		return nil, err
	}
	req.Stack, req.tally = cfg.policy.Unalias(req.Stack), cmp.Or(req.tally, &tally{})
	y := &syncer{Sentinel: s, SyncRequest: req, cfg: cfg, change: change{tally: req.tally}}
	y.report = SyncReport{Stack: cfg.policy.Alias(req.Stack), Source: req.Source}
	switch doc := req.Document; {
	case doc == nil:
		y.report.Kind, err = "code", y.code(ctx)
	case doc.Plan && req.Applied:
		err = errors.New("it is a plan, and only a state can be applied; sync the state after the apply")
	case doc.Plan:
		y.report.Kind, err = "plan", y.plan(ctx)
	default:
		if y.report.Kind, err = "state", y.state(ctx); err != nil {
			s.abandon(ctx, req.Stack, cfg, y.change.fence)
		}
	}
	if err != nil {
		return nil, err
	}
	y.report.Written, y.report.Notices = int(req.tally.written.Load()), int(req.tally.notices.Load())
	return &y.report, nil
}

func (y *syncer) state(ctx context.Context) error {
	before, err := y.begin(ctx)
	if err != nil {
		return err
	}
	if err := y.prepare(ctx, before); err != nil {
		return err
	}
	if err := y.apply(ctx, (*ownership.Record).Declare); err != nil {
		return err
	}
	// Only now, with the whole state read, can a resource's absence from it mean anything.
	if y.claims.digest() != before.Members {
		released, err := y.applyToOthers(ctx, "stack", (*ownership.Record).Declare)
		if y.report.Released = released; err != nil {
			return err
		}
	}
	if err := y.finish(ctx); err != nil {
		return err
	}
	return joinDistinct(y.review(ctx, y.Stack, y.tally), y.endBatch(ctx, y.change.batch, y.cfg))
}

func (y *syncer) plan(ctx context.Context) error {
	st, err := y.editStack(ctx, y.Stack, y.cfg, func(st *stack, _ *transition) error {
		st.Members = "" // a plan can add claims
		return nil
	})
	if err != nil {
		return err
	}
	if y.Ignores != nil {
		if err := y.code(ctx); err != nil {
			return err
		}
	}
	if err := y.prepare(ctx, st); err != nil {
		return err
	}
	if err := y.apply(ctx, (*ownership.Record).Propose); err != nil || !y.Document.Complete {
		return err
	}
	_, err = y.applyToOthers(ctx, "planned", (*ownership.Record).Propose)
	return err
}

// prepare works out which records the file is about, and the evidence to weigh it by.
func (y *syncer) prepare(ctx context.Context, before *stack) (err error) {
	doc := y.Document
	y.evidence = ownership.Evidence{
		Stack: y.Stack, Tool: doc.Tool, Now: y.now(), Written: y.object.Created.UTC(),
		First: before.Synced.IsZero(), Applied: y.Applied && !doc.Interrupted, Ignores: y.Ignores,
	}
	if y.Ignores != nil {
		err = y.saveIgnores(ctx)
	} else if before.HasCode {
		y.evidence.Ignores, err = y.loadIgnores(ctx, y.Stack)
	}
	if err != nil {
		return err
	}
	for _, alias := range doc.Projects {
		if err := y.linkProject(ctx, alias); err != nil {
			return err
		}
	}
	if y.claims, err = y.placeClaims(ctx, doc, y.Stack, y.cfg.policy); err != nil {
		return err
	}
	y.report.Watched, y.report.Renames = y.claims.watched(), doc.Renames
	y.report.Unsupported, y.report.Unwatched = doc.Unsupported, doc.Unwatched
	y.report.Unmatched = slices.Concat(doc.Unmatched, y.claims.unmatched)
	y.report.Encrypted, y.report.Stateless = doc.Encrypted(), doc.Plan && y.evidence.First
	return nil
}

// reading is Record.Declare or Record.Propose.
type reading func(*ownership.Record, []ownership.Declaration, ownership.Evidence)

func (y *syncer) read(r *record, read reading, decls []ownership.Declaration) bool {
	evidence := y.evidence
	evidence.Drift = r.DriftAt(evidence.Written)
	read(&r.Record.Record, decls, evidence)
	return r.changed()
}

// apply reads the file's declarations into their records.
func (y *syncer) apply(ctx context.Context, read reading) error {
	var mu sync.Mutex
	ch, done := y.change, 0
	ch.edit = func(r *record) (bool, error) {
		claim := y.claims.byID[r.doc.ID]
		r.Key = claim.key
		changed := y.read(r, read, claim.decls)
		for _, c := range r.Claims {
			if c.Stack == y.Stack && c.Imported && !c.OwnsAny() && !y.Document.Plan {
				mu.Lock()
				y.report.Imported = append(y.report.Imported, c.Address)
				mu.Unlock()
			}
		}
		return changed, nil
	}
	err := each(y.Sentinel, slices.Collect(slices.Chunk(y.claims.refs, pageSize)), func(refs []store.Ref) error {
		err := y.update(ctx, ch, refs...)
		mu.Lock()
		defer mu.Unlock()
		done += len(refs)
		y.OnProgress("syncing "+y.report.Stack, done, len(y.claims.refs))
		return err
	})
	y.report.Imported = distinct(y.report.Imported)
	if err != nil {
		return err
	}
	// An object may have been observed since its uid was looked for.
	return each(y.Sentinel, y.claims.awaited, func(uid string) error { return y.matchObject(ctx, uid) })
}

// applyToOthers tells the stack's records that the file does not list that it does not.
func (y *syncer) applyToOthers(ctx context.Context, tagKind string, read reading) (int, error) {
	ch := y.change
	ch.tally, ch.skip = &tally{}, y.claims.has
	ch.edit = func(r *record) (bool, error) {
		return r.doc.Version != 0 && !slices.ContainsFunc(r.Formerly, y.claims.has) && y.read(r, read, nil), nil
	}
	err := y.sweep(ctx, ch, store.Query{Tag: tag(tagKind, y.Stack)})
	y.tally.written.Add(ch.tally.written.Load())
	y.tally.notices.Add(ch.tally.notices.Load())
	return int(ch.tally.written.Load()), err
}
