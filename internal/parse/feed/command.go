package feed

import (
	"fmt"
	"regexp"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

// scopePattern allows for project IDs that start with a domain, such as "example.com:shop".
var scopePattern = regexp.MustCompile(`^((organizations|folders|projects)/[0-9]+|projects/([a-z0-9.-]+:)?[a-z][a-z0-9-]*)$`)

// CheckScope returns an error unless scope is something that Cloud Asset can list.
func CheckScope(scope string) error {
	if !scopePattern.MatchString(scope) {
		return fmt.Errorf("%.100q is not a scope: use projects/ID, projects/NUMBER, folders/NUMBER or organizations/NUMBER", scope)
	}
	return nil
}

func (c *Command) check() error {
	switch c.Name {
	case Tick, Probe:
		return nil
	case Scan:
		if err := CheckScope(c.Scope); err != nil {
			return fmt.Errorf("scan command: %w", err)
		}
		for _, name := range c.AssetTypes {
			if err := catalog.CheckType(name); err != nil {
				return fmt.Errorf("scan command: %w", err)
			}
		}
		return nil
	}
	return fmt.Errorf("unknown command %.100q: use %q, %q or %q", c.Name, Tick, Scan, Probe)
}
