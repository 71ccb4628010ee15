package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

func usage(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s; see %q", problem, cmd.CommandPath()+" --help")
}

// operands accepts from least to most operands. missing says what too few lack.
func operands(least, most int, missing string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usage(cmd, "name "+missing)
		case len(args) > most:
			return usage(cmd, fmt.Sprintf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (f *choice) String() string { return f.value }
func (f *choice) Type() string   { return "string" }

func (f *choice) Set(value string) error {
	if !slices.Contains(f.allowed, value) {
		return errors.New("use " + strings.Join(f.allowed, ", "))
	}
	f.value = value
	return nil
}

func addChoice(cmd *cobra.Command, name, value, help string, allowed ...string) *string {
	f := &choice{value, allowed}
	cmd.Flags().Var(f, name, help+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag was just added
	return &f.value
}

// fieldFlag is a flag that names one of the catalog's maps.
type fieldFlag label.Field

func (f *fieldFlag) String() string { return string(*f) }
func (f *fieldFlag) Type() string   { return "string" }

func (f *fieldFlag) Set(value string) error {
	if !slices.Contains(catalog.Fields(), label.Field(value).Unindexed()) {
		return errors.New(`use labels, annotations, or a nested map as "explain" shows it, such as template.labels`)
	}
	*f = fieldFlag(value)
	return nil
}

const (
	asTable    = "table"
	asJSON     = "json"
	asMarkdown = "markdown"
	asHTML     = "html"
	asCSV      = "csv"
	asSARIF    = "sarif"
)

func addFormat(cmd *cobra.Command, more ...string) *string {
	return addChoice(cmd, "format", asTable, "output format", append([]string{asTable, asJSON}, more...)...)
}
