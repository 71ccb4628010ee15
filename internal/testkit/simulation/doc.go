// Package simulation has only tests. They run the real use cases through seeded histories of
// applies, refreshes and edits, with late and repeated messages, two instances and failing calls,
// and compare what is announced with a separate model of what happened.
//
//	go test ./internal/testkit/simulation -run TestHistories -histories 100000 -timeout 0 -v
//	go test ./internal/testkit/simulation -run TestHistories -seed 42 -v
package simulation
