package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

const matchersHelp = `Every matcher that is given must match. Each may repeat, and "*" stands for any run of characters.`

// addMatchers adds a flag for each part of a matcher, and returns the matcher that they fill.
func addMatchers(cmd *cobra.Command) *policy.Matcher {
	m := &policy.Matcher{}
	for _, part := range m.Parts() {
		help := "match the " + strings.ReplaceAll(part.Name, "_", " ") + " by `PATTERN`"
		cmd.Flags().Func(strings.ReplaceAll(part.Name, "_", "-"), help, func(pattern string) error {
			if pattern == "" { // as an unset shell variable gives
				return errors.New("an empty pattern matches nothing")
			}
			*part.Patterns = append(*part.Patterns, label.Pattern(pattern))
			return nil
		})
	}
	cmd.Flags().Func("label", "match a label of the resource by `KEY=PATTERN`", func(text string) error { return addLabel(m, text) })
	return m
}

// addLabel adds "KEY=PATTERN" to a matcher.
func addLabel(m *policy.Matcher, text string) error {
	key, pattern, _ := strings.Cut(text, "=")
	switch {
	case key == "", pattern == "": // as an unset shell variable gives
		return errors.New("write KEY=PATTERN, such as team=web, or team='*' for any value")
	case strings.Contains(key, "*"):
		return errors.New(`the key is taken as it is written, so only the value can have a "*"`)
	case m.Labels == nil:
		m.Labels = map[string]label.Patterns{}
	}
	m.Labels[key] = append(m.Labels[key], label.Pattern(pattern))
	return nil
}

// checkSelection checks "RESOURCE [KEY] | MATCHERS".
func checkSelection(cmd *cobra.Command, m *policy.Matcher, args []string) error {
	twoResources, twoKeys := len(args) > 0 && len(m.Resource) > 0, len(args) > 1 && len(m.Key) > 0
	switch {
	case len(args) == 0 && m.String() == "":
		return usage(cmd, `name a resource by its full name, its address or its short name, or give a matcher such as --stack`)
	case twoResources, twoKeys:
		return usage(cmd, "give a resource or key as an operand or as a matcher, not both")
	}
	return nil
}

// addOperands adds "RESOURCE [KEY]" to a matcher.
func addOperands(m *policy.Matcher, args []string) {
	if len(args) > 0 {
		m.Resource = append(m.Resource, label.Pattern(args[0]))
	}
	if len(args) > 1 {
		m.Key = append(m.Key, label.Pattern(args[1]))
	}
}

// resolveNames checks a matcher, lets it name a resource as explain does, and returns
// query.ErrNoStack for a stack that is not known.
func (c *cli) resolveNames(ctx context.Context, a *app.App, m *policy.Matcher) error {
	if err := m.Check(); err != nil {
		return err
	}
	literal := func(p label.Pattern) bool { return !strings.Contains(string(p), "*") }
	for i, p := range m.Resource {
		var err error
		m.Resource[i], err = c.asFullName(ctx, a, string(p))
		if err != nil {
			return err
		}
	}
	for _, p := range m.Stack {
		if !literal(p) {
			continue
		}
		if err := a.Query.CheckStack(ctx, string(p)); err != nil {
			return err
		}
	}
	return nil
}

// asFullName looks up an address or a short name. It leaves a full name, a gs:// URL or a pattern as it is.
func (c *cli) asFullName(ctx context.Context, a *app.App, given string) (label.Pattern, error) {
	start, _, isPattern := strings.Cut(catalog.FromBucketURL(given), "*")
	switch {
	case strings.HasPrefix(start, "//"):
	case !isPattern:
		e, err := a.Query.Explain(ctx, given, records.KeyChoice{})
		if err != nil {
			return "", err
		}
		return label.Pattern(e.Resource), nil
	case start != "" && start != "/":
		c.warnf(`--resource %q matches nothing: a pattern must match the full name (//SERVICE/…), and never matches an address; `+
			`for short names, start it with "*/"`, given)
	}
	return label.Pattern(given), nil
}

// selectFindings returns the open, muted and pending findings that the matcher flags select.
func (c *cli) selectFindings(ctx context.Context, a *app.App, m *policy.Matcher) ([]query.ShownFinding, error) {
	if err := c.resolveNames(ctx, a, m); err != nil {
		return nil, err
	}
	return a.Query.Findings(ctx, *m)
}
