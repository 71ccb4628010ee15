package sentinel

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// scanMemory outlasts a page token, after which a scan must start again anyway.
const scanMemory = 4 * 24 * time.Hour

var errNoInventory = errors.New("this process has no access to Cloud Asset Inventory")

// scanning is a scan's progress. First it lists; only then does it look for what was not listed.
type scanning struct {
	// Query loses the types that Search finds refused, so nothing is concluded about those.
	Query  feed.Query `json:"query"`
	Search typeSearch `json:"search,omitzero"`
	// Run names this listing's pages. It changes if the listing must start again.
	Run      string    `json:"run"`
	Started  time.Time `json:"started"`
	Restarts int       `json:"restarts,omitzero"`
	Batch    string    `json:"batch,omitzero"`
	Assets   int       `json:"assets,omitzero"`
	Listed   bool      `json:"listed,omitzero"`
	// Scopes lists the spellings of the scope that are still to be searched, and After the place in the first.
	Scopes []string `json:"scopes"`
	After  string   `json:"after,omitzero"`

	seen map[uint64]bool
}

// ScanReport says what a scan did.
type ScanReport struct {
	Scope    string    `json:"scope"`
	ReadTime time.Time `json:"read_time"`
	Assets   int       `json:"assets"`
	Written  int       `json:"written"`
	Notices  int       `json:"notices"`
	// RefusedTypes lists the asset types that Cloud Asset refused, and that the scan went on without.
	RefusedTypes []string `json:"refused_types,omitempty"`
}

func scanRef(q feed.Query) store.Ref {
	return refOf(kindJobs, "scan "+q.Scope+" "+strings.Join(q.AssetTypes, " "))
}

func scanTask(scope string) string { return "scan of " + scope }

func scannedRef(scope string) store.Ref { return refOf(kindSettings, "scanned "+scope) }

// Scan reads a scope's inventory to its end, for a first baseline and to repair lost events.
func (s *Sentinel) Scan(ctx context.Context, q feed.Query) (*ScanReport, error) {
	// The lease keeps a tick from taking the job before it has begun.
	if err := s.planScan(ctx, q, s.now().Add(jobLease)); err != nil {
		return nil, err
	}
	var t tally
	j, err := s.work(ctx, scanRef(q), time.Time{}, &t)
	if err == nil && j.Scan == nil {
		err = errJobTaken
	}
	if err != nil {
		if !errors.Is(err, errJobTaken) && j.Scan != nil {
			s.abandonScan(context.WithoutCancel(ctx), scanRef(q), j.Scan)
		}
		return nil, err
	}
	return &ScanReport{
		Scope: q.Scope, ReadTime: j.Scan.Query.ReadTime, Assets: j.Scan.Assets,
		Written: int(t.written.Load()), Notices: int(t.notices.Load()), RefusedTypes: j.Scan.Search.Refused,
	}, nil
}

// abandonScan keeps a failed scan from being carried on unasked, and lets out what it did find.
func (s *Sentinel) abandonScan(ctx context.Context, ref store.Ref, sc *scanning) {
	if err := s.Store.Commit(ctx, remove(ref), remove(refOf(kindBatches, sc.Batch))); err != nil {
		s.Log.WarnContext(ctx, "cannot drop the failed scan, so a tick will carry it on", "cause", err)
	}
}

// startScan begins a scan that the ticks carry on, unless one is under way.
func (s *Sentinel) startScan(ctx context.Context, q feed.Query) error {
	if s.Inventory == nil {
		return &Rejection{errNoInventory}
	}
	docs, err := s.Store.Get(ctx, scanRef(q))
	if err != nil {
		return err
	}
	if docs[0].Version == 0 {
		if err := s.planScan(ctx, q, s.now()); err != nil {
			return err
		}
	}
	if err := s.runJob(ctx, scanRef(q), s.now().Add(tickBudget), nil); err != nil {
		s.Log.ErrorContext(ctx, "scan interrupted; a tick will carry it on", "scope", q.Scope, "cause", err.Error())
	}
	return nil
}

func (s *Sentinel) planScan(ctx context.Context, q feed.Query, due time.Time) error {
	if s.Inventory == nil {
		return errNoInventory
	}
	ref := scanRef(q)
	if len(q.AssetTypes) == 0 {
		q.AssetTypes = catalog.DefaultAssetTypes()
	}
	sc := &scanning{Query: q, Run: newToken(), Started: s.now(), Scopes: []string{q.Scope}}
	if docs, err := s.Store.Get(ctx, scannedRef(q.Scope)); err != nil {
		return err
	} else if docs[0].Version == 0 {
		sc.Batch = "first scan of " + q.Scope
	}
	if id, ok := strings.CutPrefix(q.Scope, "projects/"); ok && !catalog.IsProjectNumber(id) {
		if number, err := s.projectNumber(ctx, id); err != nil {
			return err
		} else if number != "" {
			sc.Scopes = append(sc.Scopes, "projects/"+number)
		}
	}
	return s.Store.Commit(ctx, set(ref, job{Scan: sc}, store.Index{Due: due}))
}

func (s *Sentinel) scanStep(ctx context.Context, sc *scanning, t *tally) (done bool, err error) {
	switch {
	case s.Inventory == nil:
		return false, errNoInventory
	case !sc.Listed:
		return false, s.listStep(ctx, sc, t)
	case len(sc.Scopes) > 0:
		return false, s.missingStep(ctx, sc, t)
	}
	return true, s.finishScan(ctx, sc)
}

func (s *Sentinel) finishScan(ctx context.Context, sc *scanning) error {
	cfg, err := s.loadSettings(ctx)
	if err != nil {
		return err
	}
	if err := s.noteRefusals(ctx, sc); err != nil {
		return err
	}
	// A scan that had no type left to list is no baseline, and mends no failed scan.
	if len(sc.Query.AssetTypes) > 0 {
		if err := s.Store.Commit(ctx, set(scannedRef(sc.Query.Scope), sc.Query.ReadTime, store.Index{}), remove(troubleRef(scanTask(sc.Query.Scope)))); err != nil {
			return err
		}
	}
	if s.Resident && len(sc.Search.Refused) > 0 { // A command warns from its report.
		s.Log.WarnContext(ctx, "scan left out refused asset types", "scope", sc.Query.Scope, "asset_types", sc.Search.Refused)
	}
	s.Log.InfoContext(ctx, "scan finished", "scope", sc.Query.Scope, "assets", sc.Assets)
	return s.endBatch(ctx, sc.Batch, cfg)
}
