package e2e

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

// capMemory makes the site's programs die if they map more writable memory than this, whether or not they use it.
func (s *site) capMemory(mebibytes int) { s.limits = fmt.Sprintf("ulimit -d %d;", mebibytes<<10) }

func TestTheCapOnMemoryKills(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.capMemory(64)
	p := start(t, s.cli("sync", s.write("big.tfstate", bucketState("big", buckets(100_000)...))))
	p.wait()
	mentions(t, p.stderr.String(), "fatal error")
}

// bomb returns a small gzip file of a text with 1.1 GiB of filler after it.
func bomb(text, filler string) []byte {
	zipped := func(text string) []byte {
		var out bytes.Buffer
		z := gzip.NewWriter(&out)
		_, _ = io.WriteString(z, text)
		_ = z.Close()
		return out.Bytes()
	}
	return append(zipped(text), bytes.Repeat(zipped(strings.Repeat(filler, 1<<20/len(filler))), 1100)...)
}

var namesLimit = regexp.MustCompile(`bomb.json.gz.* (over|larger than) .*\d+ [KM]iB`)

func TestASmallFileThatExpandsIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	const (
		inBucket = `{"version": 4, "resources": [{"mode": "managed", "type": "google_storage_bucket", "name": "b", "instances": [{"attributes": {`
		inPulumi = `{"version": 3, "deployment": {"resources": [{"type": "gcp:storage/bucket:Bucket", "outputs": {`
		inAsset  = `{"asset": {"name": "//storage.googleapis.com/b", "assetType": "storage.googleapis.com/Bucket", "resource": {"data": {`
	)
	s := newSite(t)
	state := s.write("good.tfstate", bucketState("good", "b"))
	s.capMemory(384)
	for name, tc := range map[string]struct {
		command      []string
		text, filler string
	}{
		"a string in a state":    {[]string{"sync"}, inBucket + `"skipped": "`, "a"},
		"a number in a state":    {[]string{"sync"}, `{"serial": 1`, "0"},
		"blanks in a state":      {[]string{"sync"}, inBucket, " "},
		"labels in a state":      {[]string{"sync"}, inBucket + `"labels": {`, `"a":"",`},
		"a list in a state":      {[]string{"sync"}, inBucket + `"labels": [`, `[],`},
		"labels in a checkpoint": {[]string{"sync"}, inPulumi + `"labels": {`, `"a":"",`},
		"a string in an asset":   {[]string{"check", "--from", state, "--assets"}, inAsset + `"skipped": "`, "a"},
		"a list in an asset":     {[]string{"check", "--from", state, "--assets"}, inAsset + `"nodePools": [`, "{},"},
		"a string in a message":  {[]string{"replay"}, inAsset + `"skipped": "`, "a"},
		"a line of text":         {[]string{"replay"}, "", "a"},
		"a policy":               {[]string{"config", "check"}, "strict: ", "a"},
		"an export":              {[]string{"import"}, "", "a"},
	} {
		p := start(t, s.cli(append(tc.command, s.write("bomb.json.gz", bomb(tc.text, tc.filler)))...))
		p.wait()
		if said := p.stderr.String(); !namesLimit.MatchString(said) {
			t.Errorf("%s: %.300s", name, said)
		}
	}
}

func TestLargePushesWaitTheirTurn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sync("estate", bucketState("estate", "large", "small"))
	s.capMemory(500)
	s.setenv("GOMEMLIMIT", "200MiB") // as the module sets one, so that garbage does not decide the test
	server := s.serve()
	padding := `{"padding": "` + strings.Repeat("x", 9<<20) + `",`
	large := envelope(append([]byte(padding), edits(declared, changed, "large")[0][1:]...))

	var pushes sync.WaitGroup
	for range 80 {
		pushes.Go(func() {
			if status := server.post(http.Header{}, large); status != http.StatusNoContent && status != http.StatusServiceUnavailable {
				t.Errorf("a push of %d MiB got the status %d", len(large)>>20, status)
			}
		})
	}
	expect(t, "whether a small push is taken meanwhile", server.push(edits(declared, changed, "small")[0]), true)
	pushes.Wait()
	expect(t, "findings", len(s.findings()), 2)
}

func TestALongQueueTakesLittleMemory(t *testing.T) {
	t.Parallel()
	s, names := newSite(t), buckets(5500)
	s.newSlack()
	s.setenv("DRIFT_POLICY", "grouping: {wait: 1h, interval: 1h}")
	s.sync("estate", bucketState("estate", names...))
	s.capMemory(320)
	s.serve().deliver(edits(declared, changed, names...)...)
	s.limits = ""
	expect(t, "findings", len(s.findings()), len(names))
}

// copiesOf writes an export that has n drifted buckets, made from that of a store which has one.
func copiesOf(w io.Writer, export string, n int) {
	lines := slices.Collect(strings.Lines(export))
	record := lines[1]
	_, afterID, _ := strings.Cut(record, `"id":"`)
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(lines[0])
	for i := range n {
		_, _ = strings.NewReplacer(afterID[:32], fmt.Sprint("copy-", i), "original", fmt.Sprint("copy-", i)).WriteString(out, record)
	}
	_, _ = fmt.Fprintf(out, `{"documents": %d}`, n)
	_ = out.Flush()
}

func TestAVeryLargeStoreIsStreamed(t *testing.T) {
	t.Parallel()
	const resources = 200_000
	small, s := newSite(t), newSite(t)
	small.sync("estate", bucketState("estate", "original"))
	small.run(0, "replay", small.write("edit.json", edits(declared, changed, "original")[0]))
	file, err := os.Create(s.path("export.jsonl"))
	must(t, err)
	copiesOf(file, small.run(0, "export").stdout.String(), resources)
	must(t, file.Close())

	s.capMemory(150)
	// count runs a command, and counts a text in its output.
	count := func(text string, args ...string) string {
		t.Helper()
		cmd := s.command("/bin/bash", append([]string{"-o", "pipefail", "-c", `"$@" | tr , '\n' | grep -cF "$0"`, text, testenv.Build(t, "./cmd/drift-sentinel")}, args...)...)
		out, err := cmd.Output()
		if failure, ok := errors.AsType[*exec.ExitError](err); ok {
			t.Fatalf("%s: %.500s", args, failure.Stderr)
		}
		return strings.TrimSpace(string(out))
	}
	expect(t, "imported", count("200", "import", file.Name()), "1")
	expect(t, "rows", count("//storage.googleapis.com/copy-", "report", "--format", "csv"), fmt.Sprint(resources))
	expect(t, "resources in the page", count(`{"name":"//storage.googleapis.com/copy-`, "report"), fmt.Sprint(resources))
	expect(t, "exported", count(`"id":"copy-`, "export"), fmt.Sprint(resources))
}
