package liveread

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// One process reads one API at most perSecond, after a burst. Google's quotas are by the minute.
	perSecond, burst = 5, 200
	// pauseLength is how long an API is left alone once it has failed, or has asked for fewer requests.
	pauseLength = time.Minute
	// reportEvery bounds how often one API's refused or overdue reads are logged and stored.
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

// pause leaves an API alone for a while, and reports whether it was in use until now.
func (l *limits) pause(host string, now time.Time) (isNew bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	isNew = !now.Before(l.of(host).pausedUntil)
	l.of(host).pausedUntil = now.Add(pauseLength)
	return isNew
}

func (l *limits) mayReport(host string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.of(host).reports.AllowN(now, 1)
}
