package main

import "slices"

// side makes one round's measurement of the product, or of its baseline.
type side[T any] func(round int) (T, error)

// pairs holds one measurement of each side for each round.
type pairs[T any] struct{ product, baseline []T }

// alternate measures both sides in each round, and swaps their order from round to round, so that
// whatever else the machine is doing slows both alike.
func alternate[T any](rounds int, product, baseline side[T]) (pairs[T], error) {
	sides, results := [2]side[T]{product, baseline}, [2][]T{}
	for round := range rounds {
		for turn := range 2 {
			i := (round + turn) % 2
			result, err := sides[i](round)
			if err != nil {
				return pairs[T]{}, err
			}
			results[i] = append(results[i], result)
		}
	}
	return pairs[T]{results[0], results[1]}, nil
}

// after drops the rounds that only warmed things up.
func (p pairs[T]) after(rounds int) pairs[T] {
	return pairs[T]{p.product[rounds:], p.baseline[rounds:]}
}

// comparison is the median of each side, and their ratio.
type comparison struct{ product, baseline, ratio float64 }

func compared(product, baseline float64) comparison {
	return comparison{product, baseline, product / baseline}
}

// by compares one figure of the measurements.
func (p pairs[T]) by(figure func(T) float64) comparison {
	middle := func(results []T) float64 {
		figures := make([]float64, len(results))
		for i, result := range results {
			figures[i] = figure(result)
		}
		return median(figures)
	}
	return compared(middle(p.product), middle(p.baseline))
}

func itself(figure float64) float64 { return figure }

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
