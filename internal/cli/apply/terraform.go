package apply

import (
	"slices"

	"github.com/mattn/go-shellwords"
)

var (
	// terraformNarrowing are the flags with which a run leaves resources out.
	terraformNarrowing = []string{"target", "target-file", "exclude", "exclude-file", "invoke"}
	// terraformValued are the flags that take a value.
	terraformValued = slices.Concat(terraformNarrowing, []string{
		"var", "var-file", "replace", "state", "state-out", "backup", "parallelism", "lock-timeout", "deprecation",
	})
)

func (c *Command) parseTerraform(args []string, getenv func(string) string) {
	var operands []string
	for _, o := range options(args, terraformValued...) {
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
	ofVerb, ofAll := impliedArguments(c.verb, getenv)
	c.variables = variables{ofVerb: variableFlags(ofVerb), ofAll: variableFlags(ofAll), given: variableFlags(args)}
	narrowed := false
	refreshOnly := c.verb == "refresh"
	destroys := c.verb == "destroy"
	for _, o := range options(slices.Concat(ofVerb, ofAll, args), terraformValued...) {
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
			narrowed = narrowed || slices.Contains(terraformNarrowing, o.name)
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

// impliedArguments returns those that Terraform takes from its environment, in the order in which it reads them.
func impliedArguments(verb string, getenv func(string) string) (ofVerb, ofAll []string) {
	// Terraform splits them with the same library, and does not run if that fails.
	ofVerb, _ = shellwords.Parse(getenv("TF_CLI_ARGS_" + verb))
	ofAll, _ = shellwords.Parse(getenv("TF_CLI_ARGS"))
	return ofVerb, ofAll
}
