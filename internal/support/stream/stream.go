// Package stream passes items on one at a time, for lists that may not fit in memory.
package stream

// Each calls do for every item of a collection, and stops at the first error.
type Each[T any] func(do func(T) error) error

// Of visits the given items.
func Of[T any](items ...T) Each[T] {
	return func(do func(T) error) error {
		for _, item := range items {
			if err := do(item); err != nil {
				return err
			}
		}
		return nil
	}
}
