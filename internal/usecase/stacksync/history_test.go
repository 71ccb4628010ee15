package stacksync_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/rig"
)

// recordedPulumi plays what the real Pulumi wrote into a bucket.
type recordedPulumi struct {
	*rig.Rig
	bucket *rig.Bucket
}

func (p recordedPulumi) file(name string) string {
	text, err := os.ReadFile("../../../testdata/pulumi/" + name)
	p.Must(err)
	return string(text)
}

// runs writes one run's objects in Pulumi's order. With notifies, the sentinel hears of each at once.
func (p recordedPulumi) runs(name string, notifies bool) {
	p.Helper()
	tell := func(m feed.Message) {
		if notifies {
			p.Must(p.Ingest.Receive(p.Context(), m))
		}
	}
	p.Pass(time.Minute)
	lock, entry := strings.TrimSpace(p.file("lock-name.txt")), fmt.Sprint(".pulumi/history/shop/prod/prod-", p.Now().UnixNano())
	tell(p.bucket.Write(lock, "{}"))
	tell(p.bucket.Write(".pulumi/stacks/shop/prod.json", p.file(name+".checkpoint.json")))
	tell(p.bucket.Write(entry+".history.json", p.file(name+".history.json")))
	tell(p.bucket.Write(entry+".checkpoint.json", p.file(name+".checkpoint.json")))
	tell(p.bucket.Remove(lock))
	p.Pass(time.Minute)
}

func newRecordedPulumi(t *testing.T) recordedPulumi {
	r := rig.New(t)
	p := recordedPulumi{r, r.AddBucket()}
	p.runs("1-up", true)
	p.Cloud["invoices"] = rig.Labels{}
	p.Edit("invoices", "env", "prod")
	return p
}

func TestPulumisHistoryTellsItsRunsApart(t *testing.T) {
	p := newRecordedPulumi(t)
	p.runs("2-refresh", true) // whose drift the feed has not told of
	p.WantFindings("invoices env open")
	for _, noIntent := range []string{"3-targeted", "5-failed"} {
		p.runs(noIntent, true)
		p.WantFindings("invoices env open")
	}
	p.runs("4-adopting", true)
	p.WantFindings("")
	p.Topic.Want(engine.Opened, engine.Closed)
}

func TestPulumisHistoryHasTheStatesThatWereOverwritten(t *testing.T) {
	p := newRecordedPulumi(t)
	p.runs("2-refresh", false)
	p.runs("3-targeted", false)
	p.Wait(7*time.Hour, time.Hour)
	p.WantFindings("invoices env open")
}
