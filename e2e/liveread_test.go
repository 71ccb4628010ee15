//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func auditEntry(service, method, resource string, operation object) []byte {
	return encode(object{
		"logName": "projects/demo/logs/cloudaudit.googleapis.com%2Factivity", "timestamp": time.Now(), "operation": operation,
		"protoPayload": object{"serviceName": service, "methodName": method, "resourceName": resource, "authenticationInfo": object{"principalEmail": "ops@example.com"}},
	})
}

func TestAnAuditEntryOpensDriftWhileTheFeedIsSilent(t *testing.T) {
	t.Parallel()
	const (
		database    = "projects/demo/instances/orders"
		bucketURL   = "storage.googleapis.com/storage/v1/b/invoices"
		databaseURL = "sqladmin.googleapis.com/v1/" + database
	)
	var cloud sync.Map
	api := gcptest.StartResources(func(url string) string {
		body, _ := cloud.LoadOrStore(url, "")
		return body.(string)
	})
	t.Cleanup(api.Close)
	s := newSite(t)
	s.useFirestore(testenv.Firestore(t))
	s.setenv("DRIFT_LIVE_READS", "true")
	s.setenv("STORAGE_EMULATOR_HOST", api.Listener.Addr().String())
	s.setenv("DRIFT_LIVE_READ_ENDPOINT", api.Listener.Addr().String())
	inbox := s.newInbox()
	s.sync("billing", bucketState("billing", "invoices"))
	s.sync("orders", state("orders", "google_sql_database_instance", []object{{"attributes": object{
		"id": "orders", "name": "orders", "project": "demo", "settings": []object{{"user_labels": declared}},
	}}}))
	events := s.newEventTopic(s.serve())

	messages := func(at time.Time, before, after labels) [][]byte {
		return [][]byte{terraformtest.Change{Bucket: "invoices", Time: at, Before: before, After: after}.Message(), encode(object{"asset": object{
			"name": "//cloudsql.googleapis.com/" + database, "assetType": "sqladmin.googleapis.com/Instance", "updateTime": at,
			"resource": object{"data": object{"settings": object{"userLabels": after}}},
		}})}
	}
	held := slices.Concat(messages(time.Now(), declared, changed), messages(time.Now().Add(-6*time.Hour), nil, declared))
	events.deliver(auditEntry("cloudsql.googleapis.com", "cloudsql.instances.update", database, object{"id": "1", "first": true}))
	cloud.Store(bucketURL, string(encode(object{"labels": changed})))
	cloud.Store(databaseURL, string(encode(object{"settings": object{"userLabels": changed}})))
	events.deliver(
		auditEntry("storage.googleapis.com", "storage.buckets.update", "projects/_/buckets/invoices", nil),
		auditEntry("cloudsql.googleapis.com", "cloudsql.instances.update", database, object{"id": "1", "last": true}),
	)
	var heard []string
	for _, n := range inbox.take(2) {
		heard = append(heard, fmt.Sprint(describe(n.Findings), " by ", n.Findings[0].Actor.Principal))
	}
	expect(t, "notices", slices.Sorted(slices.Values(heard)),
		[]string{"[open invoices env: prod -> dev] by ops@example.com", "[open orders env: prod -> dev] by ops@example.com"})

	t.Log("The feed catches up, newest first.")
	for _, message := range held {
		events.deliver(message)
	}
	inbox.hears()
	expect(t, "reads", slices.Sorted(slices.Values(api.TakeRequests())),
		[]string{"GET " + databaseURL + "?fields=settings%2FuserLabels", "GET " + bucketURL + "?fields=labels"})

	t.Log("An engineer confirms a fix.")
	cloud.Store(bucketURL, string(encode(object{"labels": declared})))
	mentions(t, s.run(0, "explain", "--live", "invoices", "env").stdout.String(), "fine")
	inbox.hears("resolved: resolved invoices env")

	t.Log("A missing permission fails no event, and doctor shows it.")
	api.Fail(http.StatusForbidden)
	mentions(t, s.run(1, "explain", "--live", "orders").stderr.String(), "cloudsql.instances.get")
	events.deliver(auditEntry("storage.googleapis.com", "storage.buckets.update", "projects/_/buckets/invoices", nil))
	doctor := start(t, s.cli("doctor"))
	doctor.wait()
	mentions(t, doctor.stdout.String(), "live reads of storage.googleapis.com", "storage.buckets.get")
}
