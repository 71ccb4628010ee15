package feed_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

const published = "google.cloud.pubsub.topic.v1.messagePublished"

func encode(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func push(data string) string {
	return `{"message":{"data":"` + encode(data) + `","messageId":"7","message_id":"7","attributes":{"k":"v"}},"deliveryAttempt":2}`
}

func binary(kind string) http.Header {
	return http.Header{"Ce-Type": {kind}, "Ce-Id": {"7"}, "Ce-Time": {noonText}}
}

func structured(kind, data string) string {
	return `{"specversion":"1.0","id":"7","time":"` + noonText + `","type":"` + kind + `",` + data + `}`
}

func TestUnwrap(t *testing.T) {
	const data = "???>>>?" // differs between the two alphabets, and needs padding
	want := feed.Message{ID: "7", Data: []byte(data), Attributes: map[string]string{"k": "v"}}
	tests := map[string]struct {
		header http.Header
		body   string
	}{
		"push":        {nil, push(data)},
		"URL-safe":    {nil, strings.Replace(push(data), encode(data), base64.RawURLEncoding.EncodeToString([]byte(data)), 1)},
		"binary":      {binary(published), push(data)},
		"structured":  {nil, structured(published, `"data":`+push(data))},
		"data_base64": {nil, structured(published, `"data_base64":"`+encode(push(data))+`"`)},
	}
	for name, tt := range tests {
		got, err := feed.Unwrap(tt.header, []byte(tt.body))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestEventarcsOwnEventsBecomeMessages(t *testing.T) {
	const object = `{"bucket":"b","name":"o","generation":"1767614400000001","timeCreated":"2026-01-05T11:00:00Z"}`
	change := feed.ObjectChange{Object: statefile.Object{Bucket: "b", Name: "o", Generation: 1767614400000001, Created: noon.Add(-time.Hour)}, Time: noon}
	gone := change
	gone.Gone = true
	call, err := parse(bucketAudit(""))
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		kind, data string
		want       feed.Event
	}{
		{"google.cloud.storage.object.v1.finalized", object, feed.Event{Object: &change}},
		{"google.cloud.storage.object.v1.deleted", object, feed.Event{Object: &gone}},
		{"google.cloud.audit.log.v1.written", bucketAudit(""), call},
	} {
		for body, header := range map[string]http.Header{tt.data: binary(tt.kind), structured(tt.kind, `"data":`+tt.data): nil} {
			m, err := feed.Unwrap(header, []byte(body))
			if err != nil {
				t.Fatal(err)
			}
			got, err := feed.Parse(m)
			if diff := cmp.Diff(tt.want, got); diff != "" || err != nil {
				t.Errorf("%s: %v (-want +got):\n%s", body, err, diff)
			}
		}
	}
}

func TestUnwrapSaysWhatIsWrong(t *testing.T) {
	for says, body := range map[string]string{
		"cut short":          "",
		"not valid JSON":     "hunter2",
		"payload unwrapping": bucketMessage(`{}`),
		"not base64":         `{"message":{"data":"hunter2!"}}`,
		"wrong JSON type":    `{"message":"hunter2"}`,
		`type "other"`:       structured("other", `"data":{}`),
		"over 16 MiB":        strings.Repeat(" ", feed.MaxBody) + push(""),
	} {
		_, err := feed.Unwrap(nil, []byte(body))
		wantError(t, err, says)
	}
}
