package statefile_test

import (
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

func TestLocate(t *testing.T) {
	terraform := statefile.Location{Bucket: "b", Stack: "b/app/prod", State: "app/prod.tfstate", Lock: "app/prod.tflock"}
	pulumi := statefile.Location{Bucket: "b", Stack: "b/iac/web/prod", State: "iac/.pulumi/stacks/web/prod.json", Lock: "iac/.pulumi/locks/organization/web/prod/"}
	legacy := statefile.Location{Bucket: "b", Stack: "b/prod", State: ".pulumi/stacks/prod.json", Lock: ".pulumi/locks/prod/"}
	for _, tc := range []struct {
		name string
		at   statefile.Location
		role statefile.Role
	}{
		{"app/prod.tfstate", terraform, statefile.State},
		{"app/prod.tflock", terraform, statefile.Lock},
		{"iac/.pulumi/stacks/web/prod.json", pulumi, statefile.State},
		{"iac/.pulumi/stacks/web/prod.json.gz", pulumi, statefile.State},
		{"iac/.pulumi/stacks/web/prod.json.zst", pulumi, statefile.State},
		{"iac/.pulumi/locks/organization/web/prod/4178622a.json", pulumi, statefile.Lock},
		{".pulumi/stacks/prod.json", legacy, statefile.State},
		{".pulumi/locks/prod/4178622a.json", legacy, statefile.Lock},
		{name: "app/prod.tfstate.backup"},
		{name: ".pulumi/stacks/web/prod.json.bak"},
		{name: ".pulumi/history/web/prod/prod-1.checkpoint.json"},
		{name: ".pulumi/meta.yaml"},
		{name: "not.pulumi/stacks/prod.json"},
	} {
		if at, role := statefile.Locate("b", tc.name); at != tc.at || role != tc.role {
			t.Errorf("Locate(%q) = %+v, %v; want %+v, %v", tc.name, at, role, tc.at, tc.role)
		}
	}
}
