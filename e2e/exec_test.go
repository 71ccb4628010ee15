//go:build unix

package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/terraformtest"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// wrapped is a module on the local backend whose applies go through exec, and whose feed is instant.
type wrapped struct {
	*site
	module *module
	inbox  *inbox
	server *server
}

func newWrapped(t *testing.T, program string) *wrapped {
	t.Helper()
	w := &wrapped{site: newSite(t), module: newModule(t, program)}
	w.inbox = w.newInbox()
	w.server = w.serve()
	w.module.cloud.OnChange(func(c terraformtest.Change) {
		if !w.server.push(c.Message()) {
			t.Errorf("the change of %s was not acknowledged", c.Bucket)
		}
	})
	w.module.declare(declared, declared)
	must(t, w.module.Init(t.Context()))
	return w
}

// apply returns what exec says it has synced, such as "tofu, applied".
func (w *wrapped) apply(status int, args ...string) string {
	w.t.Helper()
	cmd := w.cli(slices.Concat([]string{"exec", "--stack", "billing", "--", w.module.Program, "-chdir=" + w.module.Dir, "apply", "-auto-approve"}, args)...)
	cmd.Env = slices.Concat(cmd.Env, w.module.Env)
	return synced(start(w.t, cmd).exits(status))
}

func synced(p *process) string {
	p.t.Helper()
	_, what, found := strings.Cut(p.stderr.String(), " (state from ")
	if !found {
		p.t.Fatalf("exec synced nothing:\n%s", &p.stderr)
	}
	what, _, _ = strings.Cut(what, ")")
	return what
}

func TestExecWithTerraform(t *testing.T) {
	t.Parallel()
	w := newWrapped(t, "terraform")

	t.Log("The feed tells of each change while the apply is still running.")
	expect(t, "the first apply", w.apply(0), "terraform, applied")
	w.module.declare(declared, stripped)
	expect(t, "the second apply", w.apply(0), "terraform, applied")
	expect(t, "findings", w.findings(), nil)
	w.inbox.hears()

	t.Log("Someone edits a label. No partial run may pass the edit off as intended.")
	must(t, w.module.cloud.SetLabel("invoices", "env", "dev"))
	w.inbox.hears("opened: open invoices env: prod -> dev")
	const target = "-target=google_storage_bucket.exports"
	isNoIntent := func(run, synced string) {
		t.Helper()
		expect(t, run, synced, "terraform")
		expect(t, "findings after "+run, w.findings(), []string{"open invoices env: prod -> dev, absorbed"})
	}
	isNoIntent("a refresh", w.apply(0, "-refresh-only"))
	w.module.run("plan", "-refresh-only", "-out=refresh.tfplan")
	isNoIntent("a saved refresh", w.apply(0, "refresh.tfplan"))
	isNoIntent("a targeted apply", w.apply(0, target))
	w.module.run("plan", target, "-out=targeted.tfplan")
	isNoIntent("a saved targeted plan", w.apply(0, "targeted.tfplan"))
	isNoIntent("a failed apply", w.apply(1, "-var=undeclared=1"))
	w.inbox.hears()

	t.Log("The code adopts the edit, which only a full apply can show.")
	w.module.declare(changed, stripped)
	w.module.run("plan", "-out=full.tfplan")
	expect(t, "a saved full plan", w.apply(0, "full.tfplan"), "terraform, applied")
	w.inbox.hears("resolved: resolved invoices env")
}

func TestExecWithOpenTofu(t *testing.T) {
	t.Parallel()
	w := newWrapped(t, "tofu")

	expect(t, "the first apply", w.apply(0), "tofu, applied")
	must(t, w.module.cloud.RemoveLabel("invoices", "env"))
	w.inbox.hears("opened: open invoices env: prod -> (absent)")

	w.module.run("plan", "-refresh-only", "-out=refresh.tfplan")
	expect(t, "a saved refresh", w.apply(0, "refresh.tfplan"), "tofu")
	w.module.run("plan", "-target=google_storage_bucket.exports", "-out=targeted.tfplan")
	expect(t, "a saved targeted plan", w.apply(0, "targeted.tfplan"), "tofu")
	expect(t, "findings", w.findings(), []string{"open invoices env: prod -> (absent), absorbed"})

	w.module.declare(declared, changed)
	w.module.run("plan", "-out=full.tfplan")
	expect(t, "a saved full plan", w.apply(0, "full.tfplan"), "tofu, applied")
	w.inbox.hears("resolved: resolved invoices env")
	expect(t, "findings", w.findings(), nil)
}

// standIn writes a "terraform" that runs script for an apply, and whose state has the bucket invoices.
func (s *site) standIn(script string) []string {
	s.t.Helper()
	s.write("state.json", bucketState("billing", "invoices"))
	program := s.write("terraform", []byte("#!/bin/sh\n[ \"$1\" = state ] && exec cat state.json\n"+script+"\n"))
	return []string{"exec", "--stack", "billing", "--", program, "apply"}
}

// The tests with stand-ins are not parallel: a script that is being written while another test
// starts a process can be "text file busy".

func TestExecPassesOnStreamsAndStatus(t *testing.T) {
	s := newSite(t)
	cmd := s.cli(s.standIn(`read -r answer; echo "you said $answer"; echo "but it failed" >&2; exit 3`)...)
	cmd.Stdin = strings.NewReader("yes\n")

	p := start(t, cmd).exits(3)

	expect(t, "stdout", p.stdout.String(), "you said yes\n")
	mentions(t, p.stderr.String(), "but it failed")
	expect(t, "what was synced", synced(p), "terraform")
}

func TestExecDeliversEachSignalOnce(t *testing.T) {
	s := newSite(t)
	p := start(t, s.cli(s.standIn(`
		trap 'echo interrupted' INT
		trap 'echo terminated; exit 7' TERM
		echo running
		while kill -0 $PPID; do sleep 0.05; done`)...))
	says := func(word string) {
		t.Helper()
		eventually(t, "the command is "+word, func() bool { return strings.Contains(p.stdout.String(), word) })
	}
	says("running")

	p.signalGroup(syscall.SIGINT)
	says("interrupted")
	p.signalGroup(syscall.SIGTERM)

	expect(t, "what the command heard", p.exits(7).stdout.String(), "running\ninterrupted\nterminated\n")
	stack := printed[struct{ Stacks []estate.Stack }](s.run(0, "stacks", "--format", "json")).Stacks[0]
	expect(t, "resources synced", stack.Resources, 1)
	expect(t, "whether the stack is still held", stack.Locked, false)
}

func TestExecRunsWhenTheStoreIsDown(t *testing.T) {
	s, link := newSite(t), newCable(t, "")
	link.setCut(true)
	s.useFirestore(link.addr)
	args := s.standIn("echo applied")
	t.Parallel()

	p := s.run(0, args...)

	expect(t, "stdout", p.stdout.String(), "applied\n")
	mentions(t, p.stderr.String(), "warning", "cannot be held", "warning", "was not synced")
}

func TestExecAsksPulumiForTheSameStack(t *testing.T) {
	s := newSite(t)
	s.write("export.json", encode(object{"version": 3, "deployment": deployment(declared)}))
	pulumi := s.write("pulumi", []byte("#!/bin/sh\necho \"$*\" >>calls\n[ \"$1\" != stack ] || cat export.json\n"))
	up := func(args ...string) string {
		return synced(s.run(0, slices.Concat([]string{"exec", "--stack", "shop/live", "--", pulumi}, args)...))
	}

	expect(t, "an update", up("up", "--yes", "-s", "live", "-C", "infra"), "pulumi, applied")
	expect(t, "a targeted update", up("up", "--target", "urn:pulumi:live::shop::gcp:storage/bucket:Bucket::assets"), "pulumi")
	expect(t, "a refresh", up("refresh", "--stack=live"), "pulumi")

	calls, err := os.ReadFile(s.path("calls"))
	must(t, err)
	expect(t, "calls", string(calls), `stack export --show-secrets --non-interactive --stack live --cwd infra
up --yes -s live -C infra
stack export --show-secrets --non-interactive --stack live --cwd infra
stack export --show-secrets --non-interactive
up --target urn:pulumi:live::shop::gcp:storage/bucket:Bucket::assets
stack export --show-secrets --non-interactive
stack export --show-secrets --non-interactive --stack live
refresh --stack=live
stack export --show-secrets --non-interactive --stack live
`)
}
