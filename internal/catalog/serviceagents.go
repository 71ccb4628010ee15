package catalog

import (
	"strings"
	"sync"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

var agentDomains = sync.OnceValue(func() (domains label.Patterns) {
	for row := range rows("service-agents.tsv") {
		domains = append(domains, label.Pattern(row[0]))
	}
	return domains
})

// IsServiceAgent reports whether a principal is an account with which one of Google's own services acts.
func IsServiceAgent(principal string) bool {
	_, domain, _ := strings.Cut(principal, "@")
	return agentDomains().Match(domain)
}
