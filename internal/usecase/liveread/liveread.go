// Package liveread asks a resource's own API what an audit entry has changed, so that a notice need
// not wait for the feed. engine.ReadSchedule decides when; this package makes the reads.
package liveread

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/service/jobs"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/store/health"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

// Reader gets one resource's maps. An error concerns that resource alone, unless it wraps
// feed.ErrTooManyRequests or feed.ErrUnavailable.
type Reader interface {
	Read(ctx context.Context, get catalog.Request) (map[label.Field]label.Labels, error)
}

// Config is what a Service works with.
type Config struct {
	Reader Reader
	// Enabled is DRIFT_LIVE_READS. Without it, only ReadNow reads.
	Enabled bool
	Records *records.Service
	Health  *health.Store
	Workers int
	Clock   clock.Clock
	Log     *slog.Logger
}

// Service makes live reads. It is safe for concurrent use.
type Service struct {
	Config
	limits limits
}

// New returns a Service.
func New(c Config) *Service { return &Service{Config: c} }

// NewBatch returns an empty list of reads, for some changes to add to and for Run to make. It is nil
// if live reads are off, which leaves any that are due to a process that has them on.
func (s *Service) NewBatch() *records.Reads {
	if !s.Enabled {
		return nil
	}
	return &records.Reads{MayBegin: func(host string) bool { return s.limits.mayBegin(host, s.Clock.Now()) }}
}

// Run makes an event's reads, and judges their answers. A read that fails is no error.
func (s *Service) Run(ctx context.Context, batch *records.Reads) error {
	return s.RunUntil(ctx, s.Clock.Now().Add(jobs.TickBudget), batch, nil)
}

// RunUntil is Run for a tick. A read that has not been made by the deadline is due again when its lease ends.
func (s *Service) RunUntil(ctx context.Context, deadline time.Time, batch *records.Reads, counts *records.Counts) (err error) {
	// An answer can call for another read.
	for begun := batch.Take(); len(begun) > 0; begun = batch.Take() {
		err = parallel.Join(err, parallel.Each(s.Workers, begun, func(read records.Read) error {
			if !s.Clock.Now().Before(deadline) {
				return nil
			}
			return s.store(ctx, read, s.tryRead(ctx, read), records.Change{Reads: batch, Counts: counts})
		}))
	}
	return err
}

var errOverdue = errors.New("it waited too long for its turn, as happens in a storm of changes or while ticks fail")

// ReportOverdue reports a read that was given up before it was made.
func (s *Service) ReportOverdue(ctx context.Context, assetType, name string) {
	if get, _ := catalog.ReadOf(assetType, name); s.limits.mayReport(get.Host, s.Clock.Now()) {
		s.report(ctx, records.Read{Name: name, Get: get}, errOverdue)
	}
}

// report logs a read that is left to the feed, and keeps it for doctor.
func (s *Service) report(ctx context.Context, read records.Read, cause error) {
	s.Log.WarnContext(ctx, "a live read failed", "resource", read.Name, "cause", cause.Error())
	s.Health.NoteReadFailure(ctx, read.Get.Host, fmt.Errorf("%s: %w", read.Name, cause))
}

// tryRead returns nil if the API is paused or the read fails. The feed will then show the change.
func (s *Service) tryRead(ctx context.Context, read records.Read) *ownership.LiveRead {
	host := read.Get.Host
	if s.limits.isPaused(host, s.Clock.Now()) {
		return nil
	}
	answer, err := s.read(ctx, read)
	switch {
	case errors.Is(err, feed.ErrTooManyRequests):
		s.limits.pause(host, s.Clock.Now())
	case errors.Is(err, feed.ErrUnavailable):
		s.limits.noteFailure(host, read.Name, s.Clock.Now())
	default:
		s.limits.noteAnswer(host)
	}
	switch {
	case err == nil:
		answer.Recheck = read.Request.Called.IsZero()
	case !errors.Is(err, feed.ErrNotFound) && s.limits.mayReport(host, s.Clock.Now()):
		s.report(ctx, read, err)
	}
	return answer
}

func (s *Service) read(ctx context.Context, read records.Read) (_ *ownership.LiveRead, err error) {
	answer := &ownership.LiveRead{Started: s.Clock.Now(), Called: read.Request.Called, Hidden: read.Get.Hidden}
	answer.Maps, err = s.Reader.Read(ctx, read.Get)
	// A 404 can also mean a wrong name or a missing permission.
	answer.Deleted = errors.Is(err, feed.ErrNotFound) && read.Request.AfterDelete
	if err != nil && !answer.Deleted {
		return nil, err
	}
	return answer, nil
}

func (s *Service) store(ctx context.Context, read records.Read, answer *ownership.LiveRead, ch records.Change) error {
	ch.Edit = func(r *records.Stored) (bool, error) {
		if r.Exists() { // it may have been merged into another record meanwhile
			r.EndRead(read.Request, answer, s.Clock.Now())
		}
		return r.Exists(), nil
	}
	return s.Records.Update(ctx, ch, read.Record)
}

// ReadNow reads the resource that a user names, and judges the answer.
func (s *Service) ReadNow(ctx context.Context, name string) error {
	r, err := s.Records.FindByName(ctx, name)
	if err != nil {
		return err
	}
	get, ok := catalog.ReadOf(r.AssetType, r.Name)
	switch {
	case !ok:
		return fmt.Errorf("%s cannot be read live, since the catalog has no URL for such a %s; leave out --live", r.Name, r.AssetType)
	case len(get.Hidden) > 0 && r.Live == nil:
		return fmt.Errorf(`the API of %s does not show all of its keys, so the feed or a scan must show it first; run "scan"`, r.Name)
	}
	request := r.Reads.ReadRequest
	isKnownGone := r.Live != nil && r.Live.Deleted
	if isKnownGone {
		request.AfterDelete = true
	}
	read := records.Read{Record: r.Ref(), Name: r.Name, Get: get, Request: request}
	answer, err := s.read(ctx, read)
	if err != nil {
		return fmt.Errorf("reading %s from %s: %w", r.Name, get.Host, err)
	}
	return s.store(ctx, read, answer, records.Change{})
}
