package ingest_test

import "github.com/driftsentinel/drift-sentinel/internal/store/docs"

// stackMoveCutOff leaves a stack that has moved, with its records still under its former name.
func (s *sampler) stackMoveCutOff() {
	s.writeState("former", bucketBlocks("moving")...)
	moved := s.states.Write("present/default.tfstate", s.text(s.stateOf("former", bucketBlocks("moving")...)))
	s.dieAfter(1, docs.Settings, func() { _ = s.Ingest.Process(s.Context(), moved) })
}

// vanishedState leaves a stack whose last state was deleted before it was read.
func (s *sampler) vanishedState() {
	s.writeState("vanished", bucketBlocks("orphan")...)
	s.states.Write("vanished/default.tfstate", s.text(s.stateOf("vanished")))
	s.Must(s.Ingest.Process(s.Context(), s.states.Remove("vanished/default.tfstate")))
}
