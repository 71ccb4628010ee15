package feed_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
)

func seed(f *testing.F) {
	message := `{"asset":` + fullBucket + `,"priorAsset":` + bucketJSON(`{}`) + `,"deleted":true}`
	for _, text := range []string{
		message, fullBucket, welcomeText, push(message), structured(published, `"data":`+push(message)),
		structured("google.cloud.storage.object.v1.deleted", `"data":{"bucket":"b","name":"o","generation":7}`),
		bucketAudit(`"status":{"code":3},`), auditJSON("run", "namespaces/p/services/s", ""), auditJSON("dns", "managedZones/z", ""),
		`{"command":"scan","scope":"folders/1"}`, lines("[", message+",", "{", "]", "text"),
		`{"assets":[` + fullBucket + `],"results":[{"name":"//a/b","assetType":"k8s.io/Pod","labels":{}}]}`,
	} {
		f.Add(text)
	}
}

func FuzzParse(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, body string) {
		m, err := feed.Unwrap(nil, []byte(body))
		if err != nil {
			m.Data = []byte(body)
		}
		e, err := feed.Parse(m)
		set := 0
		for _, isSet := range []bool{e.Asset != nil, e.Object != nil, e.Call != nil, e.Command != nil, err != nil} {
			if isSet {
				set++
			}
		}
		if set != 1 {
			t.Errorf("Parse = %+v, %v; want one kind of event, or an error", e, err)
		}
		if o := e.Asset; o != nil && (o.Name == "" || o.Time.Year() < 1970 || o.Deleted && o.Maps != nil) {
			t.Errorf("Parse accepted %+v", o)
		}
	})
}

// Whatever comes before it, a message on a line of its own is either read or reported.
func FuzzMessages(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, file string) {
		const last = `{"command":"tick"}`
		items := readMessages(strings.NewReader(file + "\n" + last))
		if len(items) == 0 {
			t.Fatal("nothing was yielded")
		}
		if end := items[len(items)-1]; !strings.HasSuffix(end, last) && !strings.HasPrefix(end, "! ") {
			t.Errorf("the last message was lost: %q", items)
		}
	})
}

func FuzzAssets(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, file string) {
		yielded, ended := false, false
		for o, err := range feed.Assets(strings.NewReader(file)) {
			if ended {
				t.Fatal("reading went on after an error")
			}
			yielded, ended = true, err != nil && !errors.Is(err, feed.ErrUnsupported)
			if !ended && (o.Name == "" || o.AssetType == "") {
				t.Errorf("an asset has no identity: %+v", o)
			}
		}
		if !yielded {
			t.Error("neither an asset nor an error was yielded")
		}
	})
}
