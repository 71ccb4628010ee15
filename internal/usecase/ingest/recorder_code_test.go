package ingest_test

import (
	"fmt"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/stacksync"
)

// evaluatedCode leaves what a stack's code says of its keys, in records' logs and bases.
func (s *sampler) evaluatedCode() {
	s.Pass(-2 * time.Hour)
	defer s.advanceTo(rig.Start)
	names := []string{"coded", "coded-and-folded"}
	var blocks []object
	for _, name := range names {
		blocks = append(blocks, bucketBlock(name, rig.Labels{"cost-center": "cc-1", "team": "billing", "env": "prod", "tier": "1"}))
	}
	s.syncState("coded", blocks...)
	for _, name := range names {
		s.Cloud[name] = rig.Labels{"cost-center": "cc-1", "team": "billing", "env": "prod", "tier": "1"}
		s.Edit(name, "cost-center", "cc-2")
		s.Edit(name, "team", "data")
		s.Edit(name, "note", "x")
	}
	s.syncCode(stacksync.Request{Stack: "coded", Applied: true, Code: s.codeOf(names, "billing")})
	s.Pass(time.Minute)
	s.syncCode(stacksync.Request{Stack: "coded", Code: s.codeOf(names, "data")})
	s.Pass(time.Minute)
	blocks = nil
	for _, name := range names {
		s.Edit(name, "env", "stage")
		blocks = append(blocks, bucketBlock(name, rig.Labels{"cost-center": "cc-1", "team": "billing", "env": "stage", "tier": "1"}))
	}
	s.sync(stacksync.Request{Stack: "coded", Applied: true}, s.stateOf("coded", blocks...))
	for i := range 60 {
		s.Edit("coded-and-folded", "goog-counter", fmt.Sprint(i))
	}
	s.syncState("baselined", bucketBlocks("baselined")...)
	s.syncCode(stacksync.Request{Stack: "baselined", Applied: true, Code: s.codeOf([]string{"baselined"}, "billing")})
}

func (s *sampler) codeOf(buckets []string, team label.Value) *iac.Code {
	line := ownership.Line{File: "main.tf", Line: 7, SharedBy: 2}
	key := func(value label.Value) iac.CodeKey {
		return iac.CodeKey{EvaluatedKey: ownership.EvaluatedKey{Value: value, Owner: label.User, Line: line}}
	}
	fromVariable, unknown := key("prod"), key("")
	fromVariable.From = []iac.Variable{{Name: "env", Source: "its default", IsAssumed: true}}
	fromVariable.RestsOn = fromVariable.From
	fromVariable.Line.Uncommitted, unknown.Certainty = true, ownership.NotEvaluated
	code := &iac.Code{Ignores: ownership.Ignores{}, Instances: iac.Instances{}, Revision: iac.Revision{
		Checkout: "digest", Dir: "envs/prod", VarFiles: []string{"envs/prod.tfvars"}, Workspace: "default", Commit: "0123abc", Committed: s.Now().Add(-time.Second),
		Links: engine.CodeLinks{Commit: "https://github.com/example/infra/blob/0123abc", Dir: "."},
	}}
	for i, name := range buckets {
		keys := map[string]iac.CodeKey{"cost-center": key("cc-1"), "team": key(team), "env": fromVariable, "tier": key("1"), "note": key("y")}
		if i == 0 {
			keys["tier"] = unknown
		}
		code.Instances[bucketType+"."+name] = iac.Instance{Line: line, Maps: []iac.CodeMap{
			{Field: label.FieldLabels, Keys: keys, HasAllKeys: true, Variables: fromVariable.From},
		}}
	}
	return code
}

func (s *sampler) syncCode(req stacksync.Request) {
	s.Helper()
	_, err := s.Sync.Sync(s.Context(), req)
	s.Must(err)
}
