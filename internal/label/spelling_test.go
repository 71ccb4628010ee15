package label_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

func TestNearSpellings(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"cost-center", "costcenter"}: true, {"cost-center", "Cost_Center"}: true, {"cost-center", "cost-centre"}: true,
		{"environment", "envronment"}: true, {"environment", "envirenment"}: true, {"cc-1042", "cc1042"}: true,
		{"team", "team"}: false, {"team", "term"}: false, {"cost-center-1", "cost-center-2"}: false, {"cluster-a", "cluster-b"}: false,
		{"v1-10", "v11-0"}: false, {"", "-"}: false, {"cost-center", "post-center"}: false, {"cost-center", "cost-center2"}: false,
	} {
		if label.AreNearSpellings(pair[0], pair[1]) != want || label.AreNearSpellings(pair[1], pair[0]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
