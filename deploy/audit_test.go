package deploy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

// writeMethods matches the methods that can create, restore, relabel or delete a resource. There are two naming
// styles: "v1.compute.disks.setLabels" and "google.pubsub.v1.Publisher.UpdateTopic".
const writeMethods = `(^|[.])(` +
	`(create|insert|bulkInsert|clone|restore|restoreBackup|undelete|update|patch|delete|setLabels|bulkSetLabels)$` +
	`|(Create|BatchCreate|Insert|Restore|Undelete|Update|PartialUpdate|Patch|Replace|Delete|Enroll|Unenroll)[A-Z]` +
	`|Set[A-Za-z]*Labels$|(Register|Import|Transfer)Domain$|ImportAttachedCluster$|JobService[.]Query$)`

// childMethods matches writes to what is inside a watched resource. Their entries can name that resource, whose
// labels they leave alone, and would blur who changed it.
const childMethods = `^(cloudsql[.](backupRuns|databases|sslCerts|users)|dns[.](changes|resourceRecordSets))[.]|CryptoKey(Primary)?Version$`

// auditFilter returns the Cloud Logging filter for the Admin Activity entries that may name who
// changed a resource of the catalog.
func auditFilter() string {
	var services []string
	for _, r := range catalog.Resources() {
		service, _, _ := strings.Cut(r.Asset.Name, "/")
		services = append(services, strconv.Quote(service), strconv.Quote(r.Host))
	}
	slices.Sort(services)
	return `log_id("cloudaudit.googleapis.com/activity")` +
		"\nprotoPayload.serviceName=(" + strings.Join(slices.Compact(services), " OR ") + ")" +
		"\nprotoPayload.methodName=~" + strconv.Quote(writeMethods) +
		"\nprotoPayload.methodName!~" + strconv.Quote(childMethods)
}

// Cloud Logging's regular expressions are RE2, as Go's are.
var writeMethod, childMethod = regexp.MustCompile(writeMethods), regexp.MustCompile(childMethods)

func sinkPasses(service, method string) bool {
	return strings.Contains(auditFilter(), strconv.Quote(service)) && writeMethod.MatchString(method) && !childMethod.MatchString(method)
}

func TestAuditFilterFitsCloudLogging(t *testing.T) {
	if n := len(auditFilter()); n > 20_000 {
		t.Errorf("the audit filter has %d characters, and Cloud Logging allows 20,000", n)
	}
}

func TestAuditFilterPassesTheStandardWritesOfEachType(t *testing.T) {
	for _, assetType := range catalog.AssetTypes() {
		service, kind, _ := strings.Cut(assetType.Name, "/")
		if strings.HasSuffix(service, "k8s.io") {
			continue
		}
		for _, verb := range []string{"Create", "Update", "Delete"} {
			if !sinkPasses(service, "google.cloud.v1.Service."+verb+kind) {
				t.Errorf("the sink drops %s%s of %s", verb, kind, service)
			}
		}
	}
}

func TestAuditFilterTellsWritesFromOtherCalls(t *testing.T) {
	for service, methods := range map[string]struct{ passed, dropped string }{
		"alloydb":              {passed: "AlloyDBAdmin.RestoreCluster AlloyDBAdmin.CreateSecondaryCluster AlloyDBAdmin.BatchCreateInstances"},
		"bigquery":             {passed: "DatasetService.InsertDataset DatasetService.UndeleteDataset TableService.PatchTable JobService.InsertJob JobService.Query"},
		"bigtableadmin":        {passed: "BigtableInstanceAdmin.PartialUpdateInstance"},
		"cloudkms":             {passed: "CreateCryptoKey", dropped: "CreateCryptoKeyVersion UpdateCryptoKeyPrimaryVersion"},
		"cloudresourcemanager": {passed: "CreateProject UndeleteProject", dropped: "SetIamPolicy"},
		"cloudsql":             {passed: "cloudsql.instances.create cloudsql.instances.clone cloudsql.instances.restoreBackup", dropped: "cloudsql.users.create"},
		"compute": {
			passed:  "v1.compute.instances.insert v1.compute.instances.bulkInsert beta.compute.disks.setLabels v1.compute.disks.bulkSetLabels",
			dropped: "v1.compute.instances.stop v1.compute.instances.setMetadata v1.compute.disks.createSnapshot",
		},
		"container": {passed: "ClusterManager.SetLabels ClusterManager.CreateNodePool", dropped: "ClusterManager.SetNodePoolSize"},
		"dns":       {passed: "dns.managedZones.create dns.managedZones.patch", dropped: "dns.changes.create dns.resourceRecordSets.update"},
		"domains":   {passed: "Domains.RegisterDomain"},
		"gkeonprem": {passed: "GkeOnPrem.EnrollVmwareCluster"},
		"notebooks": {passed: "NotebookService.SetInstanceLabels"},
		"run":       {passed: "Services.CreateService Services.ReplaceService", dropped: "Jobs.RunJob"},
		"storage":   {passed: "storage.buckets.create storage.buckets.restore storage.buckets.update", dropped: "storage.setIamPermissions"},
	} {
		for method := range strings.FieldsSeq(methods.passed) {
			if !sinkPasses(service+".googleapis.com", method) {
				t.Errorf("the sink drops %s of %s", method, service)
			}
		}
		for method := range strings.FieldsSeq(methods.dropped) {
			if sinkPasses(service+".googleapis.com", method) {
				t.Errorf("the sink passes %s of %s, which changes no label", method, service)
			}
		}
	}
}
