package liveread

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// One process reads one API at most perSecond, after a burst. Google's quotas are by the minute.
	perSecond, burst = 5, 200
	// pauseLength is how long an API is left alone once it is down, or has asked for fewer requests.
	pauseLength = time.Minute
	// downAfter is how many resources must fail in a row before their API counts as down.
	downAfter = 3
	// reportEvery bounds how often one API's failed or overdue reads are logged and stored.
	reportEvery = time.Minute
)

// limits paces the reads of each API.
type limits struct {
	mu     sync.Mutex
	byHost map[string]*apiLimits
}

type apiLimits struct {
	reads, reports *rate.Limiter
	pausedUntil    time.Time
	// failing lists the resources that have failed since the API last answered.
	failing []string
}

// of must be called with the lock held.
func (l *limits) of(host string) *apiLimits {
	if l.byHost == nil {
		l.byHost = map[string]*apiLimits{}
	}
	if l.byHost[host] == nil {
		l.byHost[host] = &apiLimits{reads: rate.NewLimiter(perSecond, burst), reports: rate.NewLimiter(rate.Every(reportEvery), 1)}
	}
	return l.byHost[host]
}

// mayBegin counts one read. During a pause all may begin, since they end at once without a request.
func (l *limits) mayBegin(host string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return now.Before(l.of(host).pausedUntil) || l.of(host).reads.AllowN(now, 1)
}

func (l *limits) isPaused(host string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return now.Before(l.of(host).pausedUntil)
}

// pause leaves an API alone for a while.
func (l *limits) pause(host string, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.of(host).pausedUntil = now.Add(pauseLength)
}

// noteFailure pauses an API once several resources have failed, since one alone may be at fault itself.
func (l *limits) noteFailure(host, resource string, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	api := l.of(host)
	if !slices.Contains(api.failing, resource) {
		api.failing = append(api.failing, resource)
	}
	if len(api.failing) >= downAfter {
		api.pausedUntil, api.failing = now.Add(pauseLength), nil
	}
}

func (l *limits) noteAnswer(host string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.of(host).failing = nil
}

func (l *limits) mayReport(host string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.of(host).reports.AllowN(now, 1)
}
