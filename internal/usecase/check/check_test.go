package check_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/bench/synthetic"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
)

func BenchmarkCheck(b *testing.B) {
	const buckets = 1000
	var state, export bytes.Buffer
	if err := synthetic.WriteState(&state, buckets, 1); err != nil {
		b.Fatal(err)
	}
	if err := synthetic.WriteExport(&export, buckets); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		doc, err := reader.Read(bytes.NewReader(state.Bytes()))
		if err != nil {
			b.Fatal(err)
		}
		var assets []ownership.Observation
		for o, err := range feed.Assets(bytes.NewReader(export.Bytes())) {
			if err != nil {
				b.Fatal(err)
			}
			assets = append(assets, o)
		}
		c := check.New(policy.Default(), time.Now())
		c.AddDocument("estate", doc)
		c.AddAssets(assets)
		if found := len(c.Run(false).Findings); found != synthetic.Drifted(buckets) {
			b.Fatalf("%d findings, want %d", found, synthetic.Drifted(buckets))
		}
	}
}
