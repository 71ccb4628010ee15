//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/check"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/scan"
)

const scope = "projects/" + terraformtest.ProjectID

var ancestors = []string{"projects/" + terraformtest.ProjectNumber, "organizations/99"}

// inventory is the truth about the cloud, as Cloud Asset and Resource Manager tell it.
type inventory struct{ *gcptest.Server }

func (s *site) newInventory() inventory {
	s.t.Helper()
	server, err := gcptest.Start()
	must(s.t, err)
	s.t.Cleanup(server.Close)
	server.AddProject(terraformtest.ProjectID, terraformtest.ProjectNumber)
	server.SetPageSize(30)
	s.setenv("DRIFT_ASSET_ENDPOINT", server.Addr)
	s.setenv("DRIFT_RESOURCE_MANAGER_ENDPOINT", server.Addr)
	return inventory{server}
}

// change changes a bucket, where nil is no bucket, and returns the feed's message. It is dated yesterday,
// since a scan concludes nothing about a more recent change.
func (in inventory) change(name string, before, after labels) []byte {
	c := terraformtest.Change{Bucket: name, Time: time.Now().Add(-24 * time.Hour), Before: before, After: after}
	if after == nil {
		in.Remove(c.Resource())
	} else {
		in.Put(gcptest.Asset{Name: c.Resource(), Type: "storage.googleapis.com/Bucket", Ancestors: ancestors, Time: c.Time, Labels: after})
	}
	return c.Message()
}

func (s *site) replay(messages [][]byte) {
	s.t.Helper()
	s.run(0, "replay", s.write("events.jsonl", bytes.Join(messages, []byte("\n"))))
}

func TestOneScanRepairsWhatTheFeedLost(t *testing.T) {
	t.Parallel()
	s, names := newSite(t), buckets(200)
	cloud := s.newInventory()
	cloud.EmptyPages(true)
	s.sync("estate", bucketState("estate", names...))

	var created, later [][]byte
	var truth []string
	for i, name := range names {
		created = append(created, cloud.change(name, nil, declared))
		switch i % 5 {
		case 0:
			later, truth = append(later, cloud.change(name, declared, changed)), append(truth, "open "+name+" env: prod -> dev")
		case 1:
			later, truth = append(later, cloud.change(name, declared, nil)), append(truth, "open "+name+" deleted")
		case 2:
			later = append(later, cloud.change(name, declared, changed), cloud.change(name, changed, declared))
		case 3:
			later, truth = append(later, cloud.change(name, declared, stripped)), append(truth, "open "+name+" cost-center: cc-1042 -> (absent)")
		}
	}
	// One event in ten is lost. The place moves on each time, so that every kind of event has its turn.
	lossy := func(messages [][]byte, offset int) (arrived [][]byte) {
		for i, message := range messages {
			if i%10 != (i/10+offset)%10 {
				arrived = append(arrived, message)
			}
		}
		return arrived
	}
	s.replay(slices.Concat(lossy(created, 5), lossy(later, 0)))
	missed := slices.DeleteFunc(slices.Clone(truth), isOneOf(s.findings()))
	if !slices.Contains(missed, "open bucket-0011 deleted") || !slices.Contains(missed, "open bucket-0000 env: prod -> dev") {
		t.Fatalf("the feed should have lost deletes and edits, but only these are missing: %q", missed)
	}

	cloud.FailAfter(3, codes.ResourceExhausted, 1)
	s.run(0, "scan", "--scope", scope)

	expect(t, "findings", s.findings(), truth)
}

func isOneOf(set []string) func(string) bool {
	return func(s string) bool { return slices.Contains(set, s) }
}

func TestAScanThatIsCutOffDeletesNothing(t *testing.T) {
	t.Parallel()
	s, names := newSite(t), buckets(100)
	cloud := s.newInventory()
	s.sync("estate", bucketState("estate", names...))
	for _, name := range names {
		cloud.change(name, nil, declared)
	}
	s.run(0, "scan", "--scope", scope)
	cloud.change("bucket-0050", declared, nil)

	cloud.FailAfter(2, codes.PermissionDenied, 1)
	mentions(t, s.run(1, "scan", "--scope", scope).stderr.String(), "roles/cloudasset.viewer")
	s.run(0, "tick")
	expect(t, "findings after two pages of four", s.findings(), nil)

	s.run(0, "scan", "--scope", scope)
	expect(t, "findings after a whole scan", s.findings(), []string{"open bucket-0050 deleted"})
}

// putSecret adds a drifted secret that the inventory names by its project's number, and returns a
// state that knows only the project's ID.
func (in inventory) putSecret() []byte {
	in.Put(gcptest.Asset{
		Name: "//secretmanager.googleapis.com/projects/1234/secrets/token", Type: "secretmanager.googleapis.com/Secret",
		Ancestors: ancestors, Labels: changed,
	})
	return state("secrets", "google_secret_manager_secret", []object{{"attributes": object{
		"id": "projects/demo/secrets/token", "project": "demo", "secret_id": "token",
		"labels": declared, "terraform_labels": declared, "effective_labels": declared,
	}}})
}

func TestAProjectNumberIsLookedUpOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	cloud := s.newInventory()
	s.sync("secrets", cloud.putSecret())

	for range 2 {
		s.run(0, "scan", "--scope", "organizations/99")
		expect(t, "findings", s.findings(), []string{"open token env: prod -> dev"})
		expect(t, "lookups", cloud.Lookups(), 1)
	}
}

func TestCheckReadsAScope(t *testing.T) {
	t.Parallel()
	s, names := newSite(t), buckets(100)
	cloud := s.newInventory()
	for _, name := range names {
		cloud.change(name, nil, declared)
	}
	args := []string{"check", "--format", "json", "--scope", scope, "--from", s.write("estate.tfstate", bucketState("estate", names...))}
	expect(t, "findings", describe(printed[*query.Status](s.run(0, args...)).Views()), nil)

	cloud.change("bucket-0099", declared, changed)
	args = append(args, "--from", s.write("secrets.tfstate", cloud.putSecret()))
	expect(t, "findings", describe(printed[*query.Status](s.run(2, args...)).Views()),
		[]string{"open token env: prod -> dev", "open bucket-0099 env: prod -> dev"})

	cloud.FailAfter(2, codes.PermissionDenied, -1)
	expect(t, "the output of a check that is cut off", s.run(1, args...).stdout.String(), "")
}

// scanTypes scans the given types, and returns the report and the warnings.
func (s *site) scanTypes(types ...string) (scan.Report, string) {
	s.t.Helper()
	args := []string{"scan", "--scope", scope, "--format", "json"}
	for _, name := range types {
		args = append(args, "--asset-type", name)
	}
	done := s.run(0, args...)
	return printed[map[string][]scan.Report](done)["scans"][0], done.stderr.String()
}

func TestAScanOfTheModulesTypesSurvivesRefusals(t *testing.T) {
	t.Parallel()
	var module struct {
		AssetTypes []string `json:"asset_types"`
	}
	text, err := os.ReadFile("../deploy/terraform/catalog.json")
	must(t, err)
	must(t, json.Unmarshal(text, &module))
	s := newSite(t)
	cloud := s.newInventory()
	cloud.change("invoices", nil, declared)

	const topic, disk, secret = "pubsub.googleapis.com/Topic", "compute.googleapis.com/Disk", "secretmanager.googleapis.com/Secret"
	for _, refused := range [][]string{nil, {topic}, {disk, topic, secret}} {
		cloud.RefuseTypes(refused...)
		report, warnings := s.scanTypes(module.AssetTypes...)
		expect(t, "assets", report.Assets, 1)
		expect(t, "refused types", report.RefusedTypes, refused)
		for _, name := range refused {
			mentions(t, warnings, "refuses the type "+name)
		}
	}
}

func TestScanRefusesAFormerTypeName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.newInventory()
	done := s.run(1, "scan", "--scope", scope, "--asset-type", "networkservices.googleapis.com/AuthzExtensions")
	mentions(t, done.stderr.String(), `did you mean "networkservices.googleapis.com/AuthzExtension"?`)
}

func TestCheckGoesOnWithoutARefusedType(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	cloud := s.newInventory()
	cloud.change("invoices", nil, changed)
	cloud.RefuseTypes("secretmanager.googleapis.com/Secret")

	done := s.run(2, "check", "--format", "json", "--scope", scope,
		"--from", s.write("estate.tfstate", bucketState("estate", "invoices")), "--from", s.write("secrets.tfstate", cloud.putSecret()))
	expect(t, "findings", describe(printed[*query.Status](done).Views()), []string{"open invoices env: prod -> dev"})
	expect(t, "refused types", printed[*check.Result](done).RefusedTypes, []string{"secretmanager.googleapis.com/Secret"})
	mentions(t, done.stderr.String(), "refuses the type secretmanager.googleapis.com/Secret")
}
