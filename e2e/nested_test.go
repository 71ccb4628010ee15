//go:build unix

package e2e

import (
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// assetNow is the feed's message about an asset as it is now.
func assetNow(name, assetType string, data object) []byte {
	return encode(object{"asset": object{
		"name": name, "assetType": assetType, "updateTime": time.Now(), "resource": object{"version": "v1", "data": data},
	}})
}

func TestAnEditToANestedMapBecomesOneNotice(t *testing.T) {
	t.Parallel()
	const (
		cluster    = "//container.googleapis.com/projects/demo/locations/us-east1/clusters/main"
		pool       = cluster + "/nodePools/web"
		deployment = cluster + "/k8s/namespaces/shop/apps/deployments/web"
	)
	s := newSite(t)
	s.useFirestore(testenv.Firestore(t))
	inbox := s.newInbox()
	events := s.newEventTopic(s.serve())
	s.sync("gke", state("gke", "google_container_cluster", []object{{"attributes": object{
		"id":        "projects/demo/locations/us-east1/clusters/main",
		"node_pool": []object{{"name": "web", "node_config": []object{{"resource_labels": declared}}}},
	}}}))
	s.sync("shop", state("shop", "kubernetes_deployment_v1", []object{{"attributes": object{
		"metadata": []object{{"name": "web", "namespace": "shop", "uid": "7a2e"}},
		"spec":     []object{{"template": []object{{"metadata": []object{{"labels": declared}}}}}},
	}}}))

	// Cloud Asset tells of a change to a pool twice: in the pool's asset, and in its cluster's.
	poolWith := func(l labels) [][]byte {
		data := object{"name": "web", "config": object{"resourceLabels": l}}
		return [][]byte{
			assetNow(pool, "container.googleapis.com/NodePool", data),
			assetNow(cluster, "container.googleapis.com/Cluster", object{"nodePools": []object{data}}),
		}
	}
	deploymentWith := func(l, annotations labels) []byte {
		return assetNow(deployment, "apps.k8s.io/Deployment", object{
			"metadata": object{"uid": "7a2e"},
			"spec":     object{"template": object{"metadata": object{"labels": l, "annotations": annotations}}},
		})
	}
	restarted := labels{"kubectl.kubernetes.io/restartedAt": "2026-01-05T10:00:00Z"}
	expectOne := func(resource, field string) {
		t.Helper()
		n := inbox.take(1)[0]
		expect(t, "the resource", n.Resource, resource)
		expect(t, "findings", len(n.Findings), 1)
		expect(t, "the field", string(n.Findings[0].Field), field)
		mentions(t, describe(n.Findings)[0], "open ", " env: prod -> dev")
		inbox.hears()
	}

	events.deliver(append(poolWith(declared), deploymentWith(declared, nil))...)
	events.deliver(deploymentWith(declared, restarted))
	inbox.hears()

	events.deliver(poolWith(changed)...)
	expectOne(pool, "labels")

	events.deliver(deploymentWith(changed, restarted))
	expectOne(deployment, "template.labels")
}
