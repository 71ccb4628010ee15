package catalog

import (
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/label"
)

const attribution label.Owner = "attribution"

// keyRule is what keys.tsv says of a key.
type keyRule struct {
	owner       label.Owner
	machineOnly bool
}

// keyTable finds a key's rule. Most entries are whole keys, and a map finds those at once.
type keyTable struct {
	exact    map[string]keyRule
	patterns []keyPattern
}

type keyPattern struct {
	pattern label.Pattern
	rule    keyRule
}

func readKeys() keyTable {
	t := keyTable{exact: map[string]keyRule{}}
	for row := range rows("keys.tsv") {
		rule := keyRule{owner: label.Owner(row[0]), machineOnly: row[1] == "machine"}
		for key := range strings.FieldsSeq(row[2]) {
			if strings.Contains(key, "*") {
				t.patterns = append(t.patterns, keyPattern{label.Pattern(key), rule})
			} else {
				t.exact[key] = rule
			}
		}
	}
	return t
}

func ruleOf(key string) keyRule {
	t := load().keys
	if rule, ok := t.exact[key]; ok {
		return rule
	}
	// Every pattern has a separator, which spares plain keys such as "env" the search.
	if strings.ContainsAny(key, "-/") {
		for _, p := range t.patterns {
			if p.pattern.Match(key) {
				return p.rule
			}
		}
	}
	return keyRule{owner: label.Foreign}
}

// OwnerOf says whose a key is when no code declares it.
func OwnerOf(key string) label.Owner {
	if owner := ruleOf(key).owner; owner != attribution {
		return owner
	}
	return label.Client
}

// ProviderOwner says whose a key is when the provider owns it and the resource's own map does not
// declare it: the client's if it is an attribution label, and else one of the platform's defaults.
func ProviderOwner(key string) label.Owner {
	if ruleOf(key).owner == attribution {
		return label.Client
	}
	return label.Platform
}

// MachineOnly reports whether only a service or a tool ever writes the key, as with a status or a nonce.
func MachineOnly(key string) bool { return ruleOf(key).machineOnly }

// deployer is a row of deployers.tsv.
type deployer struct {
	markers label.Patterns // of KEY=VALUE
	keys    []string
}

func readDeployers() (all []deployer) {
	for row := range rows("deployers.tsv") {
		all = append(all, deployer{patterns(row[0]), strings.Fields(row[1])})
	}
	return all
}

// IsDeployersKey reports whether a map's labels show that a deploy tool writes the key there.
func IsDeployersKey(key string, labels label.Labels) bool {
	for _, d := range load().deployers {
		if !slices.Contains(d.keys, key) {
			continue
		}
		for name, value := range labels {
			if d.markers.Match(name + "=" + value.String()) {
				return true
			}
		}
	}
	return false
}
