package parallel_test

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/support/parallel"
)

func TestEachRunsAsManyAtOnceAsItsLimit(t *testing.T) {
	for _, tt := range []struct{ limit, items, seconds int }{{3, 0, 0}, {1, 4, 4}, {3, 6, 2}, {3, 7, 3}, {8, 2, 1}} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := parallel.Each(tt.limit, make([]int, tt.items), func(int) error {
				time.Sleep(time.Second)
				return nil
			})
			if took := time.Since(start); err != nil || took != time.Duration(tt.seconds)*time.Second {
				t.Errorf("%+v took %s: %v", tt, took, err)
			}
		})
	}
}

func TestAFailureStopsNoOtherItem(t *testing.T) {
	first, last := errors.New("first"), errors.New("last")
	var ran atomic.Int64
	err := parallel.Each(2, []error{first, nil, nil, last}, func(err error) error {
		ran.Add(1)
		return err
	})
	if ran.Load() != 4 {
		t.Errorf("%d of 4 items ran", ran.Load())
	}
	if !errors.Is(err, first) || !errors.Is(err, last) {
		t.Errorf("Each = %v, want both errors", err)
	}
}

func TestOneWorkerTakesItemsInOrder(t *testing.T) {
	var got []int
	err := parallel.Each(1, []int{3, 1, 2}, func(n int) error {
		got = append(got, n)
		return nil
	})
	if err != nil || !slices.Equal(got, []int{3, 1, 2}) {
		t.Errorf("ran %v: %v", got, err)
	}
}

func TestJoinKeepsTheFirstFiveDistinctErrors(t *testing.T) {
	var errs []error
	for i := range 20 {
		errs = append(errs, nil, fmt.Errorf("e%d", i/2))
	}
	if got, want := parallel.Join(errs...).Error(), "e0\ne1\ne2\ne3\ne4"; got != want {
		t.Errorf("Join = %q, want %q", got, want)
	}
	if err := parallel.Join(nil, nil); err != nil {
		t.Errorf("Join of no errors = %v", err)
	}
}
