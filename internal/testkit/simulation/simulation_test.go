package simulation

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

var (
	histories = flag.Int("histories", 600, "how many histories to run")
	onlySeed  = flag.Uint64("seed", 0, "run only this history, and log each step of it")
	countOnly = flag.Bool("count-only", false, "count the mistakes, excused or not, and do not fail on them")
	skipRest  = flag.Bool("skip-rest", false, "skip the histories that cannot be fully evidenced, which halves a long run")
	strict    = flag.Bool("strict", false, "also fail a history that is not fully evidenced, for a mistake that has no excuse")
	until     = flag.String("until", "", "stop at the first failure that holds this `text`")
)

// maxFailures ends a run early.
const maxFailures = 20

func TestMain(m *testing.M) {
	testenv.CollectLess()
	m.Run()
}

func TestHistories(t *testing.T) {
	testenv.Slow(t)
	if *onlySeed != 0 {
		if _, err := play(*onlySeed, randomFaults, t.Logf); err != nil {
			t.Fatal(err)
		}
		return
	}
	var mu sync.Mutex
	var total counts
	var failures atomic.Int64
	var found atomic.Bool
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for seed := range uint64(*histories) {
		if found.Load() || failures.Load() >= maxFailures {
			break
		}
		group.Go(func() error {
			got, err := play(seed+1, randomFaults, nil)
			if err != nil && *countOnly {
				t.Logf("-seed %d: %v", seed+1, err)
			} else if err != nil {
				if *until == "" {
					failures.Add(1)
				}
				t.Errorf("-seed %d: %v", seed+1, err)
				if *until != "" && strings.Contains(err.Error(), *until) {
					found.Store(true)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			total.add(got)
			return nil
		})
	}
	_ = group.Wait()
	t.Logf("%d histories: %d runs, %d edits, %d live reads, %d failed calls, %d lasting drifts announced, %d edits timed\n%s",
		*histories, total.Runs, total.Edits, total.Reads, total.Failures, total.Announced, total.Timed, total.table())
	if *countOnly || *skipRest || t.Failed() {
		return
	}
	for kind := range mistakeKinds {
		if n, most := total.excused(kind), excusedPerThousand[kind]; n*1000 > most**histories {
			t.Errorf("%d mistakes of the kind %q are excused, which is over %d in 1,000 histories", n, mistakeNames[kind], most)
		}
	}
	unexplained := 0
	for _, n := range total.Unexplained {
		unexplained += n
	}
	if unexplained*1000 > unexplainedPerThousand**histories {
		t.Errorf("%d mistakes have no excuse, which is over %d in 1,000 histories; -strict lists them", unexplained, unexplainedPerThousand)
	}
	// Histories in which nothing happens, or too few of which are fully evidenced, would prove nothing.
	isEventful := min(total.Runs, total.Reads, total.Failures, total.Overlaps, total.SettingsChanges, total.Announced, total.Timed) > 0
	if !isEventful || 5*total.Histories[fullyEvidenced] < *histories {
		t.Errorf("the histories are too tame: %+v", total)
	}
}

// Chance leaves some calls unfailed, so this fails each call of a history in turn, in each way.
func TestAFailureAtEveryCall(t *testing.T) {
	testenv.Slow(t)
	for seed := uint64(1); seed <= uint64(backends); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			whole, err := playShort(seed, func(*world) fault { return none })
			if err != nil || whole.Announced == 0 {
				t.Fatalf("without failures: %+v, %v", whole, err)
			}
			for call := 1; call <= whole.Calls; call++ {
				for _, kind := range []fault{refused, answerLost, crashed} {
					_, err := playShort(seed, func(w *world) fault {
						if w.counts.Calls == call {
							return kind
						}
						return none
					})
					if err != nil {
						t.Fatalf("fault %d at call %d: %v", kind, call, err)
					}
				}
			}
			t.Logf("each of %d calls failed in three ways", whole.Calls)
		})
	}
}

// Each case builds the product with one rule broken, and expects the histories to notice.
func TestCatchesBrokenRules(t *testing.T) {
	testenv.Slow(t)
	for _, tc := range []struct{ rule, file, right, wrong, want string }{
		{"state is not intent", "../../ownership/statekey.go", "ks.isNewlyOwned() || !ks.isEdit()", "true", "drift is not announced"},
		{"the author decides", "../../ownership/edit.go", "case v.Author == SomeoneElse:", "case false:", "not announced in time"},
		{"what the tool wrote is wanted", "../../ownership/sighting.go", "s.expectWrite(w)", "_ = w", "nobody did that by hand"},
		{"an apply is not drift", "../../engine/wait.go", "w.add(DuringApply, f.Noticed.Add(ownership.InventoryLag))", "", "nobody did that by hand"},
		{"new settings reach every record", "../../usecase/admin/rejudge.go", "now.Add(settings.InFlight)", "now.Add(settings.InFlight).Add(time.Hour)", "judged by old settings"},
		{"commit, then send in order", "../../service/outbox/publish.go", "p.blocked[previous[i].Stream] = true", "_ = i", "out of order"},
	} {
		t.Run(tc.rule, func(t *testing.T) {
			source, err := os.ReadFile(tc.file)
			if err != nil || bytes.Count(source, []byte(tc.right)) != 1 {
				t.Fatalf("%s must hold %q once (%v)", tc.file, tc.right, err)
			}
			broken, overlay := filepath.Join(t.TempDir(), "broken.go"), filepath.Join(t.TempDir(), "overlay.json")
			if err := errors.Join(
				os.WriteFile(broken, bytes.Replace(source, []byte(tc.right), []byte(tc.wrong), 1), 0o600),
				os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, tc.file, broken), 0o600),
			); err != nil {
				t.Fatal(err)
			}
			out, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", "^TestHistories$", ".", "-histories", "5000", "-until", tc.want).CombinedOutput()
			if err == nil || !bytes.Contains(out, []byte(tc.want)) {
				t.Errorf("the histories did not report %q:\n%s", tc.want, out)
			}
		})
	}
}
