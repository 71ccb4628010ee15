// Package simulation has only tests. They run the real use cases through seeded histories of
// applies, refreshes and edits, with late and repeated messages, two instances and failing calls,
// and compare what is announced with a separate model of what happened.
//
// A history is fully evidenced if its runs were seen, every audit entry arrived, every value was shown, and
// each change between two views had one author. Any mistake in it fails the test. In other histories the
// mistakes are counted by their excuse, if they have one, and capped. Classes and excuses follow from the model alone.
//
//	go test ./internal/testkit/simulation -run TestHistories -histories 100000 -timeout 0 -v
//	go test ./internal/testkit/simulation -run TestHistories -seed 42 -v
//	go test ./internal/testkit/simulation -run TestHistories -count-only -v
package simulation
