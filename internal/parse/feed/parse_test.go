package feed_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

const (
	noonText    = "2026-01-05T12:00:00Z"
	bucketName  = "//storage.googleapis.com/invoices"
	bucketType  = "storage.googleapis.com/Bucket"
	welcomeText = "You have successfully configured real time feed drift."
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

type fieldMaps = map[label.Field]label.Labels

// assetJSON puts the type last, since nothing promises that it comes before the data.
func assetJSON(name, assetType, data string) string {
	return fmt.Sprintf(`{"name":%q,"resource":{"data":%s},"updateTime":%q,"assetType":%q}`, name, data, noonText, assetType)
}

func bucketJSON(data string) string    { return assetJSON(bucketName, bucketType, data) }
func bucketMessage(data string) string { return `{"asset":` + bucketJSON(data) + `}` }

func parse(data string) (feed.Event, error) { return feed.Parse(feed.Message{Data: []byte(data)}) }

func wantError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Fatalf("error = %v, want one that says %q", err, says)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error quotes a value: %v", err)
	}
}

func TestParseTellsEmptyFromUnknown(t *testing.T) {
	const prod = `{"labels":{"env":"prod"}}`
	empty, labelled := fieldMaps{"labels": {}}, fieldMaps{"labels": {"env": "prod"}}
	tests := map[string]struct {
		message string
		want    ownership.Observation
	}{
		"labels":           {bucketMessage(`{"acl":[{"labels":1}],"labels":{"env":"prod"}}`), ownership.Observation{Maps: labelled}},
		"an escaped key":   {bucketMessage(`{"l\u0061bels":{"env":"prod"}}`), ownership.Observation{Maps: labelled}},
		"an empty value":   {bucketMessage(`{"labels":{"env":""}}`), ownership.Observation{Maps: fieldMaps{"labels": {"env": ""}}}},
		"no labels key":    {bucketMessage(`{"name":"invoices"}`), ownership.Observation{Maps: empty}},
		"null labels":      {bucketMessage(`{"labels":null}`), ownership.Observation{Maps: empty}},
		"another's path":   {bucketMessage(`{"userLabels":7,"metadata":[],"instance":{"labels":{"a":"b"}}}`), ownership.Observation{Maps: empty}},
		"no data":          {bucketMessage(`null`), ownership.Observation{}},
		"unreadable prior": {`{"asset":` + bucketJSON(prod) + `,"priorAsset":` + bucketJSON(`{"labels":1}`) + `}`, ownership.Observation{Maps: labelled}},
		"deleted": {
			`{"deleted":true,"asset":` + bucketJSON(`{}`) + `,"priorAsset":` + bucketJSON(prod) + `}`,
			ownership.Observation{Deleted: true, Prior: labelled},
		},
		"truncated": {
			strings.Replace(bucketMessage(prod), `"name"`, `"assetExceptions":[{"exceptionType":"TRUNCATION"}],"name"`, 1),
			ownership.Observation{},
		},
		"the window's time": {
			`{"asset":{"name":"` + bucketName + `","asset_type":"` + bucketType + `"},"window":{"start_time":"2026-01-05T13:00:00+01:00"}}`,
			ownership.Observation{},
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			tt.want.Name, tt.want.AssetType, tt.want.Time = bucketName, bucketType, noon
			if tt.want.Prior != nil {
				tt.want.PriorTime = noon
			}
			got, err := parse(tt.message)
			if diff := cmp.Diff(feed.Event{Asset: &tt.want}, got); diff != "" || err != nil {
				t.Errorf("Parse: %v (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestParseKnowsEachTypesShape(t *testing.T) {
	one := label.Labels{"a": "b"}
	run := fieldMaps{"labels": one, "annotations": {}, "template.labels": {}, "template.annotations": one}
	for _, tt := range []struct {
		name, assetType, data string
		want                  ownership.Observation
	}{
		{"//cloudsql.googleapis.com/projects/p/instances/db", "sqladmin.googleapis.com/Instance",
			`{"settings":{"tier":"x","userLabels":{"a":"b"}}}`, ownership.Observation{Maps: fieldMaps{"labels": one}}},
		{"//spanner.googleapis.com/projects/p/instances/db", "spanner.googleapis.com/Instance",
			`{"instance":{"labels":{"a":"b"}}}`, ownership.Observation{Maps: fieldMaps{"labels": one}}},
		{"//run.googleapis.com/projects/p/locations/l/services/v1", "run.googleapis.com/Service",
			`{"labels":{"x":"y"},"metadata":{"labels":{"a":"b"}},"spec":{"template":{"metadata":{"annotations":{"a":"b"}}}}}`, ownership.Observation{Maps: run}},
		{"//run.googleapis.com/projects/p/locations/l/services/v2", "run.googleapis.com/Service",
			`{"labels":{"a":"b"},"template":{"annotations":{"a":"b"}}}`, ownership.Observation{Maps: run}},
		{"//container.googleapis.com/projects/p/zones/z/clusters/c/k8s/namespaces/n", "k8s.io/Namespace",
			`{"metadata":{"uid":"u-1","labels":{"a":"b"}}}`, ownership.Observation{
				UID: "u-1", Maps: fieldMaps{"labels": one, "annotations": {}}, Confirmed: []label.Field{"annotations"},
			}},
		{"//dns.googleapis.com/projects/p/managedZones/42", "dns.googleapis.com/ManagedZone", `{"name":"public"}`,
			ownership.Observation{
				UID: "dns.googleapis.com/ManagedZone/42", Handle: "//dns.googleapis.com/projects/p/managedZones/public",
				Maps: fieldMaps{"labels": {}}, Confirmed: []label.Field{"labels"},
			}},
		{"//cloudresourcemanager.googleapis.com/projects/111", "cloudresourcemanager.googleapis.com/Project", `{"projectId":"shop"}`,
			ownership.Observation{Project: &ownership.ProjectAlias{ID: "shop", Number: "111"}, Maps: fieldMaps{"labels": {}}}},
		{"//cloudresourcemanager.googleapis.com/projects/shop", "cloudresourcemanager.googleapis.com/Project", `{"projectNumber":111}`,
			ownership.Observation{Project: &ownership.ProjectAlias{ID: "shop", Number: "111"}, Maps: fieldMaps{"labels": {}}}},
	} {
		tt.want.Name, tt.want.AssetType, tt.want.Time = tt.name, tt.assetType, noon
		got, err := parse(`{"asset":` + assetJSON(tt.name, tt.assetType, tt.data) + `}`)
		if diff := cmp.Diff(feed.Event{Asset: &tt.want}, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", tt.name, err, diff)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	at := func(when string) string { return strings.Replace(bucketMessage(`{}`), noonText, when, 1) }
	tests := map[string]struct {
		message, says string
		is            error
	}{
		"welcome":        {welcomeText, "welcome", feed.ErrIrrelevant},
		"plain log":      {`{"logName":"projects/p/logs/x"}`, "not an audit entry", feed.ErrIrrelevant},
		"unsupported":    {`{"asset":` + assetJSON("//x/y", "x/Y", `{}`) + `}`, "x/Y", feed.ErrUnsupported},
		"obsolete":       {`{"asset":` + assetJSON("//x/y", "google.compute.Disk", `{}`) + `}`, "export the assets again", feed.ErrUnsupported},
		"empty":          {" ", "empty", nil},
		"text":           {"hunter2", "not valid JSON", nil},
		"cut":            {`{"asset":{"resource":{"data":{"a":"hunter2`, "cut short", nil},
		"array":          {`["hunter2"]`, "expected a JSON object", nil},
		"other JSON":     {`{"a":"hunter2"}`, "not a feed message", nil},
		"export":         {bucketJSON(`{}`), "check --assets", nil},
		"no name":        {`{"asset":{}}`, "no name", nil},
		"short name":     {`{"asset":` + assetJSON("hunter2", bucketType, `{}`) + `}`, "full resource name", nil},
		"no type":        {`{"asset":{"name":"//x/y"}}`, "no assetType", nil},
		"text for data":  {bucketMessage(`"hunter2"`), `"/asset/resource/data" has the wrong JSON type`, nil},
		"list of labels": {bucketMessage(`{"labels":["hunter2"]}`), "resource.data.labels is not a map of strings", nil},
		"null label":     {bucketMessage(`{"labels":{"a":null}}`), "not a map of strings", nil},
		"no time":        {at(""), "neither updateTime nor", nil},
		"bad time":       {at("hunter2"), "RFC 3339", nil},
		"early time":     {at("0001-01-01T00:00:00Z"), "1970 to 9999", nil},
		"late time":      {at("9999-12-31T23:00:00-05:00"), "1970 to 9999", nil},
		"bad command":    {`{"command":"tock"}`, `unknown command "tock"`, nil},
		"no scope":       {`{"command":"scan"}`, "not a scope", nil},
		"bad scan type":  {`{"command":"scan","scope":"folders/1","asset_types":["x/Y"]}`, `"x/Y" is not an asset type`, nil},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := parse(tt.message)
			wantError(t, err, tt.says)
			for _, class := range []error{feed.ErrIrrelevant, feed.ErrUnsupported} {
				if errors.Is(err, class) != errors.Is(tt.is, class) {
					t.Errorf("error = %v, want the class %v", err, tt.is)
				}
			}
		})
	}
}

func TestParseCommands(t *testing.T) {
	for message, want := range map[string]feed.Command{
		`{"command":"tick"}`:           {Name: feed.Tick},
		`{"command":"probe","id":"7"}`: {Name: feed.Probe, ID: "7"},
		`{"command":"scan","scope":"folders/1","asset_types":["` + bucketType + `"]}`: {Name: feed.Scan, Scope: "folders/1", AssetTypes: []string{bucketType}},
	} {
		got, err := parse(message)
		if diff := cmp.Diff(feed.Event{Command: &want}, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", message, err, diff)
		}
	}
}

func TestCheckScope(t *testing.T) {
	for scope, valid := range map[string]bool{
		"projects/shop-1": true, "projects/111": true, "projects/example.com:shop": true, "folders/2": true, "organizations/3": true,
		"": false, "shop": false, "projects/": false, "projects/Shop": false, "projects/shop/x": false, "folders/team": false, "folders/2\n": false,
	} {
		if err := feed.CheckScope(scope); (err == nil) != valid {
			t.Errorf("CheckScope(%q) = %v, want valid: %t", scope, err, valid)
		}
	}
}

func TestParseBucketNotifications(t *testing.T) {
	notification := func(eventType, key, value string) feed.Message {
		attributes := map[string]string{"eventType": eventType, "bucketId": "b", "objectId": "o", "objectGeneration": "7", "eventTime": noonText}
		attributes[key] = value
		return feed.Message{Attributes: attributes}
	}
	for eventType, gone := range map[string]bool{"OBJECT_FINALIZE": false, "OBJECT_DELETE": true, "OBJECT_ARCHIVE": true} {
		want := feed.ObjectChange{Object: statefile.Object{Bucket: "b", Name: "o", Generation: 7}, Gone: gone, Time: noon}
		got, err := feed.Parse(notification(eventType, "payloadFormat", "NONE"))
		if diff := cmp.Diff(feed.Event{Object: &want}, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", eventType, err, diff)
		}
	}
	for _, m := range []feed.Message{
		notification("OBJECT_DELETE", "overwrittenByGeneration", "8"),
		notification("OBJECT_METADATA_UPDATE", "payloadFormat", "NONE"),
	} {
		if _, err := feed.Parse(m); !errors.Is(err, feed.ErrIrrelevant) {
			t.Errorf("%v gives %v, want ErrIrrelevant", m.Attributes, err)
		}
	}
	for attribute, value := range map[string]string{"objectId": "", "objectGeneration": "hunter2", "eventTime": "hunter2"} {
		_, err := feed.Parse(notification("OBJECT_FINALIZE", attribute, value))
		wantError(t, err, attribute)
	}
}
