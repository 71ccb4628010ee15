package feed_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

func lines(each ...string) string { return strings.Join(each, "\n") }

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	fmt.Fprint(w, text)
	w.Close()
	return b.String()
}

// compareRead checks that each item starts as wanted, however the file is cut into reads.
func compareRead(t *testing.T, read func(io.Reader) []string, file string, want []string) {
	t.Helper()
	for _, r := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
		got := read(r)
		for i := range min(len(got), len(want)) {
			if strings.HasPrefix(got[i], want[i]) {
				got[i] = want[i]
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func readMessages(r io.Reader) (items []string) {
	for m, err := range feed.Messages(r) {
		if err != nil {
			items = append(items, "! "+err.Error())
		} else {
			items = append(items, m.ID+" "+string(m.Data))
		}
	}
	return items
}

func readAssets(r io.Reader) (items []string) {
	for o, err := range feed.Assets(r) {
		switch {
		case errors.Is(err, feed.ErrUnsupported):
			items = append(items, "unsupported "+o.AssetType)
		case err != nil:
			items = append(items, "! "+err.Error())
		default:
			items = append(items, fmt.Sprint(o.Maps))
		}
	}
	return items
}

func TestMessages(t *testing.T) {
	const a, b = `{"a":1}`, `{"b":2}`
	tests := map[string]struct {
		file string
		want []string
	}{
		"nothing":      {"\n", nil},
		"lines":        {lines(a+"\r", "", b), []string{"line 1 " + a, "line 3 " + b}},
		"concatenated": {a + b, []string{"line 1 " + a, "line 1 " + b}},
		"pretty":       {lines("{", `  "a": 1`, "}", b), []string{"line 1 {\n", "line 4 " + b}},
		"array":        {lines("[", a+",", b, "]", "[]"), []string{"line 2 " + a, "line 3 " + b}},
		"compressed":   {zipped("\ufeff" + a), []string{"line 1 " + a}},
		"envelopes":    {lines(push(a), structured(published, `"data":`+push(b))), []string{"7 " + a, "7 " + b}},
		"pulled":       {`[{"ackId":"x","message":{"data":"` + encode(a) + `","messageId":"9"}}]`, []string{"9 " + a}},
		"welcome":      {lines(welcomeText, a), []string{"line 1 " + welcomeText, "line 2 " + a}},
		"text":         {lines("oops", "42", a), []string{"! line 1: not a JSON object", "! line 2: not a JSON object", "line 3 " + a}},
		"cut line":     {lines(a, `{"a":`, a, " "+b), []string{"line 1", "! line 2: not valid JSON", "line 3 " + a, "line 4 " + b}},
		"cut end":      {lines(a, `{"a":"`), []string{"line 1", "! line 2: the JSON is cut short"}},
		"broken pretty": {
			lines("{", `  "a": {`, `    "b": oops`, "  }", "}", b),
			[]string{"! line 1: not valid JSON in UTF-8: invalid character 'o' at start of value (noticed on line 3)", "line 6 " + b},
		},
		"broken array":    {lines("[", " "+a+",", " oops", "]", b), []string{"line 2", "! line 3: not valid JSON", "line 5 " + b}},
		"broken envelope": {lines(`{"message":{"data":"!"}}`, a), []string{"! line 1: the envelope's message.data", "line 2 " + a}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) { compareRead(t, readMessages, tt.file, tt.want) })
	}
}

func TestAssets(t *testing.T) {
	const labelled, empty, unknown = "map[labels:map[env:prod]]", "map[labels:map[]]", "map[]"
	const identity = `"name":"` + bucketName + `","assetType":"` + bucketType + `"`
	asset, message := bucketJSON(`{"labels":{"env":"prod"}}`), bucketMessage(`{}`)
	exported := strings.NewReplacer("assetType", "asset_type", "updateTime", "update_time").Replace(asset)
	other := assetJSON("//x/y", "x/Y", `{"labels":7}`)
	tests := map[string]struct {
		file string
		want []string
	}{
		"export":        {lines(exported, other, exported), []string{labelled, "unsupported x/Y", labelled}},
		"compressed":    {zipped(exported), []string{labelled}},
		"array":         {"[" + asset + ",\n" + asset + "]", []string{labelled, labelled}},
		"pages":         {`{"assets":[` + asset + `],"nextPageToken":"t"}{"nextPageToken":"u"}{"assets":[` + asset + `]}`, []string{labelled, labelled}},
		"feed":          {lines(welcomeText, message, push(message), push(welcomeText), push(`{"command":"tick"}`)), []string{empty, empty}},
		"without data":  {`[{` + identity + `,"ancestors":["projects/1"]}]`, []string{unknown}},
		"search":        {`[{` + identity + `,"labels":{"env":"prod"}},{` + identity + `,"project":"projects/1"}]`, []string{labelled, empty}},
		"search page":   {`{"results":[{` + identity + `}]}`, []string{empty}},
		"nothing":       {"", []string{"! it holds no assets"}},
		"empty array":   {"[]", []string{"! it holds no assets"}},
		"other JSON":    {`{"a":1}`, []string{"! line 1: item 1: this is not an asset"}},
		"YAML":          {"---\nname: x", []string{"! line 1: not a JSON object or array"}},
		"Terraform":     {`{"terraform_version":"1.9.0","resources":[]}`, []string{"! line 1: this is a Terraform state or plan"}},
		"Pulumi":        {`{"version":3,"deployment":{"resources":[]}}`, []string{"! line 1: this is a Pulumi state"}},
		"cut line":      {lines(asset, asset[:80]), []string{labelled, "! line 2: the JSON is cut short"}},
		"cut array":     {"[" + asset, []string{labelled, "! line 1: the JSON is cut short"}},
		"cut page":      {lines(`{"assets":[`, asset+",", asset[:70]), []string{labelled, "! line 3: the JSON is cut short"}},
		"bad labels":    {lines("[", asset+",", bucketJSON(`{"labels":7}`)+",", asset+"]"), []string{labelled, "! line 3: item 2: asset " + bucketName}},
		"bad ancestors": {lines(asset, `{"ancestors":7}`), []string{labelled, `! line 2: the value at "/ancestors" has the wrong JSON type`}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) { compareRead(t, readAssets, tt.file, tt.want) })
	}
}

func TestASearchResultShowsOnlyLabels(t *testing.T) {
	want := ownership.Observation{
		Name: "//run.googleapis.com/projects/p/locations/l/services/s", AssetType: "run.googleapis.com/Service",
		Ancestors: []string{"projects/1", "folders/2", "organizations/3"}, Maps: fieldMaps{"labels": {"a": "b"}},
		Confirmed: []label.Field{"labels"},
	}
	file := fmt.Sprintf(`{"name":%q,"assetType":%q,"labels":{"a":"b"},`+
		`"project":"projects/1","folders":["folders/2"],"organization":"organizations/3"}`, want.Name, want.AssetType)
	for got, err := range feed.Assets(strings.NewReader(file)) {
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("Assets: %v (-want +got):\n%s", err, diff)
		}
	}
}

func TestAFailedReadIsReportedOnceAsItself(t *testing.T) {
	asset := bucketJSON(`{}`)
	for _, rest := range []string{"", asset[:70], "You have"} {
		for _, read := range []func(io.Reader) []string{readAssets, readMessages} {
			got := read(io.MultiReader(strings.NewReader(lines(asset, rest)), iotest.ErrReader(errors.New("disk fault"))))
			if len(got) != 2 || got[1] != "! line 2: disk fault" {
				t.Errorf("failing after %q gives %q, want one item and the fault", rest, got)
			}
		}
	}
}

func TestReadersStreamAndStopWhenAsked(t *testing.T) {
	many := strings.Repeat(bucketJSON(`{}`)+",", 10000) + "{}"
	page, array := strings.NewReader(`{"assets":[`+many+`]}`), strings.NewReader("["+many+"]")
	for range feed.Assets(page) {
		break
	}
	for range feed.Messages(array) {
		break
	}
	if page.Len() < len(many)/2 || array.Len() < len(many)/2 {
		t.Errorf("one item left %d and %d of %d bytes unread", page.Len(), array.Len(), len(many))
	}
}

var fullBucket = bucketJSON(`{"acl":[],"billing":{},"cors":[],"etag":"CAU=","id":"invoices","kind":"storage#bucket",` +
	`"iamConfiguration":{"publicAccessPrevention":"enforced","uniformBucketLevelAccess":{"enabled":true,"lockedTime":"2026-04-05T12:00:00Z"}},` +
	`"labels":{"env":"prod","team":"billing","cost-center":"4711","goog-terraform-provisioned":"true"},` +
	`"lifecycle":{"rule":[{"action":{"type":"Delete"},"condition":{"age":365}}]},"location":"EU","locationType":"multi-region",` +
	`"logging":{},"metageneration":5,"name":"invoices","projectNumber":111111111111,"retentionPolicy":{},` +
	`"selfLink":"https://www.googleapis.com/storage/v1/b/invoices","storageClass":"STANDARD",` +
	`"timeCreated":"2026-01-05T12:00:00Z","updated":"2026-01-05T12:00:00Z","versioning":{"enabled":true},"website":{}}`)

func BenchmarkAssetsOfAThousandBuckets(b *testing.B) {
	file := strings.Repeat(fullBucket+"\n", 1000)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		for _, err := range feed.Assets(strings.NewReader(file)) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}

func BenchmarkUnwrapAndParse(b *testing.B) {
	body := []byte(push(`{"asset":` + fullBucket + `,"priorAsset":` + fullBucket + `}`))
	for b.Loop() {
		m, err := feed.Unwrap(nil, body)
		if err == nil {
			_, err = feed.Parse(m)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
