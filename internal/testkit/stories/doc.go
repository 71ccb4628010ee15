// Package stories checks that an apply is told from an edit with no change to CI. Each story in
// testdata/stories is a history of merges, locks, states, audit entries and feed messages, with the
// drift that a real plan then showed. scripts/record-stories.sh records them again.
package stories
