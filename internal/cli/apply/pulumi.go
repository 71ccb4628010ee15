package apply

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// pulumiValued gives the long name of each of Pulumi's one-letter flags that takes a value.
var pulumiValued = map[rune]string{
	'C': "cwd", 'c': "config", 'm': "message", 'p': "parallel", 's': "stack", 't': "target", 'v': "verbose", 'x': "exclude",
}

// spellOut writes Pulumi's one-letter flags apart, so that "-ysprod" becomes "-y --stack=prod".
func spellOut(args []string) (spelled []string) {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--") {
			spelled = append(spelled, arg)
			continue
		}
		for i, letter := range arg[1:] {
			name, valued := pulumiValued[letter]
			if !valued {
				spelled = append(spelled, "-"+string(letter))
				continue
			}
			if value := strings.TrimPrefix(arg[i+2:], "="); value != "" {
				name += "=" + value
			}
			spelled = append(spelled, "--"+name)
			break
		}
	}
	return spelled
}

func (c *Command) parsePulumi(args []string, getenv func(string) string) {
	flags := map[string]string{}
	for _, o := range options(spellOut(args), append(slices.Collect(maps.Values(pulumiValued)), "color")...) {
		switch o.name {
		case "":
			c.verb = cmp.Or(c.verb, o.value)
		case "stack", "cwd":
			c.context = append(c.context, "--"+o.name, o.value)
		}
		flags[o.name] = cmp.Or(o.value, "true")
	}
	// A flag on the command line wins over its variable.
	valueOf := func(flag string) string { return cmp.Or(flags[flag], getenv(statefile.PulumiVariable(flag))) }
	isSet := func(flag string) bool {
		return !slices.Contains([]string{"", "false", "0"}, strings.ToLower(valueOf(flag)))
	}

	c.Dir = cmp.Or(valueOf("cwd"), c.Dir)
	destroys := slices.Contains([]string{"destroy", "down", "dn"}, c.verb)
	applies := destroys || c.verb == "up" || c.verb == "update"
	switch {
	case c.verb == "preview", c.verb == "pre", slices.ContainsFunc([]string{"preview-only", "help", "h"}, isSet):
		c.kind = ReadOnly
	case c.verb == "refresh":
		c.kind = Refresh
	case applies && !slices.ContainsFunc(statefile.PulumiNarrowingFlags, isSet):
		c.kind, c.RemovesStack = FullApply, destroys && isSet("remove")
	}
}
