// Package scan reads Cloud Asset's inventory, for a first picture of the cloud and to repair lost events.
package scan

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/service/outbox"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/store/health"
	"github.com/driftsentinel/drift-sentinel/internal/store/settings"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

// pageLife outlasts a page token, after which a scan must start again anyway.
const pageLife = 4 * 24 * time.Hour

// ErrNoInventory means that this process cannot scan.
var ErrNoInventory = errors.New("this process has no access to Cloud Asset Inventory")

// Inventory lists assets.
type Inventory interface {
	List(ctx context.Context, q feed.Query) (feed.Page, error)
}

// Config is what a Service works with.
type Config struct {
	Inventory Inventory // nil if this process has none
	Store     *docs.DB
	Settings  *settings.Store
	Health    *health.Store
	Jobs      *jobs.Runner
	Records   *records.Service
	Outbox    *outbox.Outbox
	// IsServer is true for the function and the local server, which have only the log to warn in.
	IsServer bool
	// OnProgress is told how many assets a scan has listed. Their total is not known, and is zero.
	OnProgress func(task string, done, total int)
	Clock      clock.Clock
	Log        *slog.Logger
}

// Service runs scans.
type Service struct{ Config }

// New returns a Service.
func New(c Config) *Service { return &Service{c} }

// Progress is a scan's job. First it lists; only then does it look for what was not listed.
type Progress struct {
	// Query is the listing's request. Refused types are taken out of it, so their resources never count as gone.
	Query  DatedQuery `json:"query"`
	Search TypeSearch `json:"search,omitzero"`
	// Listing names this listing's pages. It changes if the listing must start again.
	Listing  string    `json:"run"`
	Started  time.Time `json:"started"`
	Restarts int       `json:"restarts,omitzero"`
	Batch    string    `json:"batch,omitzero"`
	Assets   int       `json:"assets,omitzero"`
	Listed   bool      `json:"listed,omitzero"`
	// Scopes lists the spellings of the scope that are still to be searched, and After the place in the first.
	Scopes []string `json:"scopes"`
	After  string   `json:"after,omitzero"`

	seen map[uint64]bool // the fingerprints of all its pages, once they are read
}

// DatedQuery is a listing's request, and the time that its answers show.
type DatedQuery struct {
	feed.Query
	// ReadTime comes from the first page's answer. It is never sent.
	ReadTime time.Time `json:"read_time,omitzero"`
}

// Report says what a scan did.
type Report struct {
	Scope    string    `json:"scope"`
	ReadTime time.Time `json:"read_time"`
	Assets   int       `json:"assets"`
	Written  int       `json:"written"`
	Notices  int       `json:"notices"`
	// RefusedTypes lists the asset types that Cloud Asset refused, and that the scan went on without.
	RefusedTypes []string `json:"refused_types,omitempty"`
}

func jobOf(q feed.Query) jobs.Job {
	return jobs.Named(jobs.Scan, q.Scope+" "+strings.Join(q.AssetTypes, " "))
}

func taskOf(scope string) string { return "scan of " + scope }

// scannedRef exists once a scope has been scanned to its end.
func scannedRef(scope string) store.Ref { return docs.Ref(docs.Settings, "scanned "+scope) }

// Run scans a scope to its end.
func (s *Service) Run(ctx context.Context, q feed.Query) (*Report, error) {
	// The lease keeps a tick from taking the job before it has begun.
	if err := s.schedule(ctx, q, s.Clock.Now().Add(jobs.Lease)); err != nil {
		return nil, err
	}
	var counts records.Counts
	p, err := s.run(ctx, jobOf(q), time.Time{}, &counts)
	if err != nil {
		begun := p.Listing != ""
		if begun && !errors.Is(err, jobs.ErrTaken) {
			s.abandon(context.WithoutCancel(ctx), jobOf(q), p)
		}
		return nil, err
	}
	return &Report{
		Scope: q.Scope, ReadTime: p.Query.ReadTime, Assets: p.Assets,
		Written: int(counts.Written.Load()), Notices: int(counts.Notices.Load()), RefusedTypes: p.Search.Refused,
	}, nil
}

// Start begins a scan that ticks continue, unless one is under way.
func (s *Service) Start(ctx context.Context, q feed.Query) error {
	if s.Inventory == nil {
		return ErrNoInventory
	}
	underWay, err := docs.Exists(ctx, s.Store, jobOf(q).Ref)
	if err == nil && !underWay {
		err = s.schedule(ctx, q, s.Clock.Now())
	}
	if err != nil {
		return err
	}
	if _, err := s.run(ctx, jobOf(q), s.Clock.Now().Add(jobs.TickBudget), nil); jobs.IgnoreTaken(err) != nil {
		s.Log.ErrorContext(ctx, "scan interrupted; a tick will carry it on", "scope", q.Scope, "cause", err.Error())
	}
	return nil
}

// Continue works on a scan until the deadline. One that cannot succeed is dropped, and shown by doctor.
func (s *Service) Continue(ctx context.Context, job jobs.Job, deadline time.Time, counts *records.Counts) error {
	if s.Inventory == nil {
		return nil
	}
	p, err := s.run(ctx, job, deadline, counts)
	isPermanent := errors.Is(err, feed.ErrDenied) || errors.Is(err, feed.ErrPageExpired)
	if !isPermanent {
		return jobs.IgnoreTaken(err)
	}
	s.Log.ErrorContext(ctx, "scan failed", "scope", p.Query.Scope, "cause", err.Error())
	s.Health.NoteFailure(ctx, taskOf(p.Query.Scope), err, 2*24*time.Hour)
	s.abandon(ctx, job, p)
	return nil
}

func (s *Service) schedule(ctx context.Context, q feed.Query, due time.Time) error {
	if s.Inventory == nil {
		return ErrNoInventory
	}
	p := &Progress{Query: DatedQuery{Query: q}, Listing: docs.NewToken(), Started: s.Clock.Now(), Scopes: []string{q.Scope}}
	if len(q.AssetTypes) == 0 {
		p.Query.AssetTypes = catalog.DefaultAssetTypes()
	}
	if scanned, err := docs.Exists(ctx, s.Store, scannedRef(q.Scope)); err != nil {
		return err
	} else if !scanned {
		p.Batch = "first scan of " + q.Scope
	}
	if id, ok := strings.CutPrefix(q.Scope, "projects/"); ok && !catalog.IsProjectNumber(id) {
		if number, err := s.Records.ProjectNumber(ctx, id); err != nil {
			return err
		} else if number != "" {
			p.Scopes = append(p.Scopes, "projects/"+number)
		}
	}
	return s.Store.Commit(ctx, jobOf(q).Start(p, due))
}

func (s *Service) run(ctx context.Context, job jobs.Job, deadline time.Time, counts *records.Counts) (*Progress, error) {
	p, polls := &Progress{}, s.Records.NewPolls()
	return p, s.Jobs.Run(ctx, job, deadline, p, func(renew func() error) (done bool, err error) {
		ch := records.Change{Batch: p.Batch, Counts: counts, Renew: renew, Polls: polls}
		switch {
		case !p.Listed:
			return false, s.listNext(ctx, p, ch)
		case len(p.Scopes) > 0:
			return false, s.findMissing(ctx, p, ch)
		}
		return true, s.finish(ctx, p)
	})
}

// abandon keeps ticks from continuing a failed scan, and lets what it did find be announced.
func (s *Service) abandon(ctx context.Context, job jobs.Job, p *Progress) {
	if err := s.Store.Commit(ctx, docs.Remove(job.Ref), outbox.CloseBatch(p.Batch)); err != nil {
		s.Log.WarnContext(ctx, "cannot drop the failed scan, so a tick will carry it on", "cause", err)
	}
}

func (s *Service) finish(ctx context.Context, p *Progress) error {
	cfg, err := s.Settings.Load(ctx)
	if err != nil {
		return err
	}
	scope := p.Query.Scope
	if err := s.Health.NoteRefusals(ctx, scope, p.Query.AssetTypes, p.Search.Refused); err != nil {
		return err
	}
	listedAnyType := len(p.Query.AssetTypes) > 0
	if listedAnyType {
		if err := s.Store.Commit(ctx, docs.Set(scannedRef(scope), p.Query.ReadTime, store.Index{}), health.ClearFailure(taskOf(scope))); err != nil {
			return err
		}
	}
	if s.IsServer && len(p.Search.Refused) > 0 {
		s.Log.WarnContext(ctx, "scan left out refused asset types", "scope", scope, "asset_types", p.Search.Refused)
	}
	s.Log.InfoContext(ctx, "scan finished", "scope", scope, "assets", p.Assets)
	return s.Outbox.SendBatch(ctx, p.Batch, cfg.Policy)
}
