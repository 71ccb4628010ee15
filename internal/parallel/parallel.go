// Package parallel runs independent pieces of work, none of which stops the others by failing.
package parallel

import (
	"errors"
	"slices"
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

// Join is errors.Join for the first few distinct errors. One outage gives many equal ones.
func Join(errs ...error) error {
	const most = 5
	var distinct []error
	for _, err := range errs {
		sameText := func(seen error) bool { return seen.Error() == err.Error() }
		if err != nil && !slices.ContainsFunc(distinct, sameText) {
			distinct = append(distinct, err)
		}
		if len(distinct) == most {
			break
		}
	}
	return errors.Join(distinct...)
}
