//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/testenv"
)

func TestOneSyncOfAnOrganizationIsAllThatItTakes(t *testing.T) {
	t.Parallel()
	s, hcp := newSite(t), hostedtest.NewHCP(t, time.Now)
	s.useFirestore(testenv.Firestore(t))
	inbox := s.newInbox()
	hcp.Start("billing", hostedtest.Apply).Finish(string(bucketState("billing", "invoices")))
	mentions(t, s.run(1, "sync", "hcp://acme").stderr.String(), "set TFE_TOKEN")
	for name, value := range hcp.Env {
		s.setenv(name, value)
	}
	mentions(t, s.run(1, "sync", "hcp://acme/billing/extra").stderr.String(), "write hcp://ORG")
	mentions(t, s.run(0, "sync", "hcp://acme").stdout.String(), "acme/billing: 1 resource watched")

	hcp.Start("search", hostedtest.Apply).Finish(string(bucketState("search", "index")))
	s.run(0, "tick")
	s.serve().deliver(edits(declared, changed, "index")...)
	inbox.hears("opened: open index env: prod -> dev")

	hcp.Fail(http.StatusUnauthorized, -1)
	inbox.hears("health: hcp://acme is unreadable")
	mentions(t, s.run(1, "doctor").stdout.String(), "source hcp://acme", "put a current token in TFE_TOKEN")
	if strings.Contains(s.run(0, "export").stdout.String(), hostedtest.Token) {
		t.Error("the token is in the store")
	}

	s.run(0, "forget", "--source", "hcp://acme")
	s.run(1, "forget", "--source", "hcp://acme")
}
