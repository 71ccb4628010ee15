// Package parallel runs independent pieces of work, none of which stops the others by failing.
package parallel

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls do for every item, at most limit at a time, and returns their errors as Join does.
// Items are started in order.
func Each[T any](limit int, items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var started atomic.Int64
	work := func() error {
		for i := started.Add(1) - 1; int(i) < len(items); i = started.Add(1) - 1 {
			errs[i] = do(items[i])
		}
		return nil
	}
	// The caller is one of the workers, so one item costs no goroutine.
	var others errgroup.Group
	for range min(limit, len(items)) - 1 {
		others.Go(work)
	}
	_, _ = work(), others.Wait() // the errors are in errs
	return Join(errs...)
}

// Drain is Each for items that are made as they are needed, so that at most limit exist at once. It calls
// next from one goroutine at a time, until that reports that there are no more.
func Drain[T any](limit int, next func() (T, bool), do func(T) error) error {
	var mu sync.Mutex
	take := func() (T, bool) {
		mu.Lock()
		defer mu.Unlock()
		return next()
	}
	return Each(limit, make([]struct{}, limit), func(struct{}) error {
		var errs []error
		for item, ok := take(); ok; item, ok = take() {
			errs = append(errs, do(item))
		}
		return Join(errs...)
	})
}

// Join is errors.Join with a shorter text: that of the first few distinct errors. One outage gives
// many equal ones. errors.Is and errors.As still see them all.
func Join(errs ...error) error {
	var all []error
	for _, err := range errs {
		if inner, ok := err.(*joined); ok { //nolint:errorlint // One that is wrapped has a text of its own.
			all = append(all, inner.errs...)
		} else if err != nil {
			all = append(all, err)
		}
	}
	if len(all) == 0 {
		return nil
	}
	return &joined{all}
}

type joined struct{ errs []error }

func (j *joined) Unwrap() []error { return j.errs }

func (j *joined) Error() string {
	const most = 5
	var texts []string
	for _, err := range j.errs {
		if text := err.Error(); len(texts) < most && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}
