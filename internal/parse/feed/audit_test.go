package feed_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

// auditJSON returns an entry. more is further members of protoPayload, each followed by a comma.
func auditJSON(service, resource, more string) string {
	return fmt.Sprintf(`{"logName":"projects/p/logs/cloudaudit.googleapis.com%%2Factivity","timestamp":%q,`+
		`"resource":{"labels":{"project_id":"p","location":"l","database_id":"p:db"}},`+
		`"protoPayload":{%s"methodName":"update","serviceName":"%s.googleapis.com","resourceName":%q}}`, noonText, more, service, resource)
}

func bucketAudit(more string) string {
	return auditJSON("storage", "projects/_/buckets/invoices", more)
}

func TestAuditEntriesNameTheirAsset(t *testing.T) {
	for _, tt := range []struct{ service, resource, name, handle string }{
		{"compute", "projects/p/zones/z/disks/d", "//compute.googleapis.com/projects/p/zones/z/disks/d", ""},
		{"pubsub", "//pubsub.googleapis.com/projects/p/topics/t", "//pubsub.googleapis.com/projects/p/topics/t", ""},
		{"storage", "projects/_/buckets/invoices", bucketName, ""},
		{"bigquery", "projects/p/datasets/d/tables/t", "//bigquery.googleapis.com/projects/p/datasets/d/tables/t", ""},
		{"bigtableadmin", "projects/p/instances/i", "//bigtable.googleapis.com/projects/p/instances/i", ""},
		{"cloudsql", "instances/example.com:p:i", "//cloudsql.googleapis.com/projects/example.com:p/instances/i", ""},
		{"cloudsql", "projects/p", "//cloudsql.googleapis.com/projects/p/instances/db", ""},
		{"sqladmin", "projects/p/instances/i", "//cloudsql.googleapis.com/projects/p/instances/i", ""},
		{"run", "namespaces/p/services/s", "//run.googleapis.com/projects/p/locations/l/services/s", ""},
		{"run", "projects/p/locations/m/jobs/j", "//run.googleapis.com/projects/p/locations/m/jobs/j", ""},
		{"dns", "managedZones/public", "", "//dns.googleapis.com/projects/p/managedZones/public"},
		{"dns", "projects/q/managedZones/public", "", "//dns.googleapis.com/projects/q/managedZones/public"},
	} {
		want := feed.Call{Call: ownership.Call{Resource: tt.name, Time: noon}, Handle: tt.handle}
		got, err := parse(auditJSON(tt.service, tt.resource, ""))
		if diff := cmp.Diff(feed.Event{Call: &want}, got); diff != "" || err != nil {
			t.Errorf("%s %s: %v (-want +got):\n%s", tt.service, tt.resource, err, diff)
		}
	}
}

func TestAuditEntriesNameTheirActor(t *testing.T) {
	caller := func(members string) string { return `"authenticationInfo":{` + members + `},` }
	agent := func(text string) string { return `"requestMetadata":{"callerSuppliedUserAgent":"` + text + `"},` }
	for more, want := range map[string]ownership.Actor{
		caller(`"principalEmail":"ann","principalSubject":"user:ann"`):                                                       {Principal: "ann"},
		caller(`"principalSubject":"principal://pool/ci"`):                                                                   {Principal: "principal://pool/ci"},
		caller(`"principalEmail":"sa","serviceAccountDelegationInfo":[{"firstPartyPrincipal":{"principalEmail":"ann"}},{}]`): {Principal: "sa", Impersonator: "ann"},
		caller(`"principalEmail":"sa","serviceAccountDelegationInfo":[{"principalSubject":"pool/ci"}]`):                      {Principal: "sa", Impersonator: "pool/ci"},
		agent("Terraform/1.9 terraform-provider-google/7.0,gzip(gfe)"):                                                       {Tool: "terraform"},
		agent("Pulumi/3.0 Terraform/1.0 pulumi-gcp/9.0"):                                                                     {Tool: "pulumi"},
		agent("google-cloud-sdk gcloud/500.0.0"):                                                                             {Tool: "gcloud"},
		agent("Mozilla/5.0"):                                                                                                 {Tool: "console"},
		agent("curl/8"):                                                                                                      {},
	} {
		if got, err := parse(bucketAudit(more)); err != nil || got.Call.Actor != want {
			t.Errorf("%s gives %+v, %v; want %+v", more, got.Call, err, want)
		}
	}
}

func TestAuditEntriesThatChangeNothing(t *testing.T) {
	for name, entry := range map[string]string{
		"failed":          bucketAudit(`"status":{"code":7},`),
		"data access":     strings.Replace(bucketAudit(""), "activity", "data_access", 1),
		"an IAM change":   strings.Replace(bucketAudit(""), "update", "storage.setIamPermissions", 1),
		"an object":       auditJSON("storage", "projects/_/buckets/b/objects/o", ""),
		"a collection":    auditJSON("bigquery", "projects/p/datasets/d/tables", ""),
		"no resourceName": auditJSON("compute", "", ""),
	} {
		if _, err := parse(entry); !errors.Is(err, feed.ErrIrrelevant) {
			t.Errorf("%s gives %v, want ErrIrrelevant", name, err)
		}
	}
}

func TestAFailedOperationWithdrawsItsStart(t *testing.T) {
	got, err := parse(`{"operation":{"id":"op","last":true},` + bucketAudit(`"status":{"code":3},`)[1:])
	want := feed.Call{Call: ownership.Call{Resource: bucketName, Time: noon, Operation: "op", Failed: true}}
	if diff := cmp.Diff(feed.Event{Call: &want}, got); diff != "" || err != nil {
		t.Errorf("Parse: %v (-want +got):\n%s", err, diff)
	}
}

func TestAUserAgentNamesItsTool(t *testing.T) {
	const provider = "Terraform/1.15.5 (+https://www.terraform.io) Terraform-Plugin-SDK/2.37.0 terraform-provider-google/7.33.0"
	for _, tt := range []struct {
		agent, tool string
		hasAgent    bool
	}{
		{provider + ",gzip(gfe)", "terraform", true},
		{"Pulumi/3.0 (https://www.pulumi.com) pulumi-gcp/9.0.0", "pulumi", true},
		{"google-cloud-sdk gcloud/540.0.0 command/gcloud.storage.buckets.update", "gcloud", true},
		{"Mozilla/5.0 (X11; Linux x86_64),gzip(gfe),gzip(gfe)", "console", true},
		{"kcc/1.130.0", "config-connector", true},
		{"Terraform/ (+https://www.terraform.io) Terraform-Plugin-SDK/2.10.1 terraform-provider-google-beta/kcc/controller-manager", "config-connector", true},
		{provider + " upbound-provider-gcp/v1.11.0", "crossplane", true},
		{"curl/8,gzip(gfe)", "", true},
		{"gzip(gfe)", "", false},
		{",gzip(gfe),gzip(gfe)", "", false},
		{"", "", false},
	} {
		got, err := parse(bucketAudit(fmt.Sprintf(`"requestMetadata":{"callerSuppliedUserAgent":%q},`, tt.agent)))
		if err != nil || got.Call.Actor.Tool != tt.tool || got.Call.HasAgent != tt.hasAgent {
			t.Errorf("%q gives %+v, %v; want the tool %q and HasAgent %v", tt.agent, got.Call, err, tt.tool, tt.hasAgent)
		}
	}
}

func TestGooglesOwnAccountsImpersonateNobody(t *testing.T) {
	link := func(email string) string { return `{"firstPartyPrincipal":{"principalEmail":"` + email + `"}}` }
	vm := link("service-12@compute-system.iam.gserviceaccount.com")
	for chain, want := range map[string]string{
		vm: "",
		link("service-12@serverless-robot-prod.iam.gserviceaccount.com"):                           "",
		link("service-12@gcp-sa-cloudbuild.iam.gserviceaccount.com"):                               "",
		link("service-org-34@gcp-sa-osconfig.iam.gserviceaccount.com"):                             "",
		link("12@cloudservices.gserviceaccount.com"):                                               "",
		link("app-engine-appserver@prod.google.com"):                                               "",
		`{"principalSubject":"serviceAccount:service-12@gcf-admin-robot.iam.gserviceaccount.com"}`: "",
		vm + "," + link("runner@ci.iam.gserviceaccount.com"):                                       "runner@ci.iam.gserviceaccount.com",
		link("ann@example.com") + "," + vm:                                                         "ann@example.com",
		`{"thirdPartyPrincipal":{}},` + link("ann@example.com"):                                    "ann@example.com",
		// These run their users' own code.
		link("service-12@shop.iam.gserviceaccount.com"):  "service-12@shop.iam.gserviceaccount.com",
		link("12@cloudbuild.gserviceaccount.com"):        "12@cloudbuild.gserviceaccount.com",
		link("12-compute@developer.gserviceaccount.com"): "12-compute@developer.gserviceaccount.com",
	} {
		got, err := parse(bucketAudit(`"authenticationInfo":{"principalEmail":"sa","serviceAccountDelegationInfo":[` + chain + `]},`))
		if err != nil || got.Call.Actor != (ownership.Actor{Principal: "sa", Impersonator: want}) {
			t.Errorf("%s gives %+v, %v; want the impersonator %q", chain, got.Call, err, want)
		}
	}
}

func TestAnSQLStatementIsACallOfItsOwn(t *testing.T) {
	const dataset, table = "projects/p/datasets/d", "projects/p/datasets/d/tables/t"
	for _, tt := range []struct {
		event, resource string
		isDelete        bool
	}{
		{"tableCreation", table, false}, {"tableChange", table, false}, {"tableDeletion", table, true},
		{"datasetCreation", dataset, false}, {"datasetChange", dataset, false}, {"datasetDeletion", dataset, true},
	} {
		for _, method := range []string{"InsertJob", "Query"} {
			entry := auditJSON("bigquery", tt.resource, `"metadata":{"`+tt.event+`":{"reason":"QUERY","jobName":"projects/p/jobs/j"}},`)
			entry = strings.Replace(entry, "update", "google.cloud.bigquery.v2.JobService."+method, 1)
			got, err := parse(`{"operation":{"id":"1-p:j","last":true},` + entry[1:])
			want := feed.Call{Call: ownership.Call{Resource: "//bigquery.googleapis.com/" + tt.resource, Time: noon, IsDelete: tt.isDelete}}
			if diff := cmp.Diff(feed.Event{Call: &want}, got); diff != "" || err != nil {
				t.Errorf("%s of %s: %v (-want +got):\n%s", tt.event, method, err, diff)
			}
		}
	}
}

func TestUnenrollingAClusterDeletesItsResource(t *testing.T) {
	entry := auditJSON("gkeonprem", "projects/p/locations/l/vmwareClusters/c", "")
	got, err := parse(strings.Replace(entry, "update", "google.cloud.gkeonprem.v1.GkeOnPrem.UnenrollVmwareCluster", 1))
	if err != nil || !got.Call.IsDelete {
		t.Errorf("Parse = %+v, %v", got.Call, err)
	}
}
