package apply

import (
	"slices"
	"strings"
)

func (c *Command) parseTerraform(args []string, getenv func(string) string) {
	narrowing := []string{"target", "target-file", "exclude", "exclude-file", "invoke"}
	valued := slices.Concat(narrowing, []string{"var", "var-file", "replace", "state", "state-out", "backup", "parallelism", "lock-timeout"})
	var operands []string
	for _, o := range options(args, valued...) {
		switch o.name {
		case "":
			operands = append(operands, o.value)
		case "chdir":
			c.Dir, c.context = o.value, append(c.context, "-chdir="+o.value)
		}
	}
	if len(operands) == 0 {
		return
	}
	c.verb = operands[0]
	narrowed := false
	refreshOnly := c.verb == "refresh"
	destroys := c.verb == "destroy"
	for _, o := range options(slices.Concat(impliedArguments(c.verb, getenv), args), valued...) {
		switch o.name {
		case "help", "h", "state", "state-out": // the state that can be pulled afterwards is not this run's
			return
		case "refresh-only":
			refreshOnly = operands[0] == "apply" && o.value != "false"
		case "var-file":
			c.VarFiles = append(c.VarFiles, o.value)
		case "destroy":
			destroys = o.value != "false"
		default:
			narrowed = narrowed || slices.Contains(narrowing, o.name)
		}
	}
	applies := operands[0] == "apply" || operands[0] == "destroy"
	switch {
	case slices.Contains([]string{"plan", "init", "validate", "show", "output"}, c.verb):
		c.kind = ReadOnly
	case refreshOnly:
		c.kind = Refresh
	case applies && !narrowed:
		c.kind, c.Destroys = FullApply, destroys
	}
	if len(operands) > 1 {
		c.savedPlan = operands[1]
	}
}

// impliedArguments returns those that Terraform takes from its environment.
func impliedArguments(verb string, getenv func(string) string) []string {
	return strings.Fields(strings.NewReplacer(`"`, "", `'`, "").Replace(getenv("TF_CLI_ARGS") + " " + getenv("TF_CLI_ARGS_"+verb)))
}
