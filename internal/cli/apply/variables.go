package apply

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// variables is what sets a command's root variables, but for what every subcommand finds by itself:
// TF_VAR_ and the .tfvars files with special names. Any of it may be secret.
type variables struct {
	// planned has the values in the saved plan.
	planned map[string]jsontext.Value
	// These are -var and -var-file flags, from TF_CLI_ARGS_VERB, TF_CLI_ARGS and the command line. The later wins.
	ofVerb, ofAll, given []string
	// env is what a Terragrunt unit adds to the environment of the command.
	env []string
}

func (v variables) isEmpty() bool {
	return len(v.planned)+len(v.ofVerb)+len(v.ofAll)+len(v.given)+len(v.env) == 0
}

// variableFlags picks -var and -var-file out of Terraform's arguments.
func variableFlags(args []string) (flags []string) {
	for _, o := range options(args, terraformValued...) {
		if o.name == "var" || o.name == "var-file" {
			flags = append(flags, "-"+o.name+"="+o.value)
		}
	}
	return flags
}

// allVariables adds those that a Terragrunt unit gives only to the command's verb.
func (c *Command) allVariables(ctx context.Context) variables {
	v := c.variables
	if c.runsHooks {
		extra, _ := c.extraArguments(ctx) // a unit that cannot be rendered may still do with the others
		v.given, v.env = slices.Concat(variableFlags(extra.args), v.given), extra.env
	}
	return v
}

// environment gives a subcommand the variables that were not on the command line, so that they stay
// out of the list of processes. A plan's go in a private file, since they can be of any type and size.
func (v variables) environment(subcommand string) (env []string, cleanUp func(), _ error) {
	flags, cleanUp := v.ofVerb, func() {}
	if len(v.planned) > 0 {
		file, err := os.CreateTemp("", "drift-sentinel-*.tfvars.json")
		if err == nil {
			cleanUp = func() { _ = os.Remove(file.Name()) }
			err = errors.Join(json.MarshalWrite(file, v.planned), file.Close())
		}
		if err != nil {
			cleanUp()
			return nil, nil, fmt.Errorf("passing on the saved plan's variables: %w", err)
		}
		flags = append([]string{"-var-file=" + file.Name()}, flags...)
	}
	own := "TF_CLI_ARGS_" + strings.ReplaceAll(subcommand, " ", "_")
	return slices.Concat(v.env, []string{
		"TF_CLI_ARGS=" + shellescape.QuoteCommand(v.ofAll),
		own + "=" + shellescape.QuoteCommand(flags) + " " + os.Getenv(own),
	}), cleanUp, nil
}

// plannedVariables returns the values in a JSON plan. It does not keep an ephemeral variable's, and shows its default.
func plannedVariables(text []byte) (map[string]jsontext.Value, error) {
	var plan struct {
		Variables map[string]struct {
			Value jsontext.Value `json:"value"`
		} `json:"variables"`
		Configuration struct {
			Root struct {
				Variables map[string]struct {
					Ephemeral bool `json:"ephemeral"`
				} `json:"variables"`
			} `json:"root_module"`
		} `json:"configuration"`
	}
	if json.Unmarshal(text, &plan) != nil {
		return nil, errors.New("its variables are not in the form that is known") // the decoder's error may quote one
	}
	values := map[string]jsontext.Value{}
	for name, variable := range plan.Variables {
		if len(variable.Value) > 0 && !plan.Configuration.Root.Variables[name].Ephemeral {
			values[name] = variable.Value
		}
	}
	return values, nil
}
