package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/service/records"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// addKeyChoice returns what reads "RESOURCE [KEY]" and --field.
func addKeyChoice(cmd *cobra.Command) func(args []string) records.KeyChoice {
	var field fieldFlag
	cmd.Flags().Var(&field, "field", "only this map: labels, annotations, or a nested one such as template.labels")
	cmd.Args = operands(1, 2, "a resource by its full name, its address or its short name")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return func(args []string) records.KeyChoice {
		return records.KeyChoice{Field: label.Field(field), Key: strings.Join(args[1:], "")}
	}
}

func (c *cli) explain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [--live] RESOURCE [KEY]",
		Short: "Say whose each key is, what it should be, and why it has its verdict",
		Long: `Say whose each key is, what it should be, why it has its verdict, and where its finding was sent.
RESOURCE is a full asset name, gs://BUCKET, an address in code, or a short name that only one resource has.

With --live, first read the resource from its own API, with your credentials. The answer is stored
and judged, so a finding that you have just fixed resolves at once.`,
		Example: `  drift-sentinel explain invoices
  drift-sentinel explain google_storage_bucket.invoices cost-center
  drift-sentinel explain --live invoices`,
	}
	keys, format := addKeyChoice(cmd), addFormat(cmd)
	live := cmd.Flags().Bool("live", false, "read the resource from its own API first")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.with(cmd, setup{readOnly: !*live, mustExist: true, cloud: *live}, func(ctx context.Context, a *app.App) error {
			if *live {
				if err := a.Reads.ReadNow(ctx, args[0]); err != nil {
					return err
				}
			}
			e, err := a.Query.Explain(ctx, args[0], keys(args))
			if err != nil {
				return err
			}
			if *format == asJSON {
				return c.printJSON(e)
			}
			c.printExplanation(e)
			return nil
		})
	}
	return cmd
}

func (c *cli) printExplanation(e *query.Explanation) {
	c.printf("%s (%s)\n", printable(e.Resource), e.AssetType)
	c.printf("Claimed by %s.\n\n", printable(cmp.Or(strings.Join(e.Stacks, ", "), "no stack")))
	t := table{{"KEY", "OWNER", "EXPECTED", "LIVE", "SOURCE", "VERDICT"}}
	for _, k := range e.Keys {
		expected, actual := values(k.View)
		if k.Reason == engine.NotObserved || k.Reason == engine.MapUnproven {
			actual = "(unknown)"
		}
		source, verdict := "-", "fine"
		hasSource := k.Expected != nil || k.Kind != ""
		if hasSource && k.Address != "" {
			source = k.Stack + ": " + k.Address
		}
		if k.Kind != "" {
			verdict = fmt.Sprintf("%s, %s, next apply: %s", k.Severity, statusText(k.View), nextApply(k.View))
		}
		t.add(keyName(k.View), string(k.Owner), expected, actual, source, verdict)
		t.add(fmt.Sprintf("    %s: %s", k.Reason, k.Why))
		if found := wire.Found(k.Required); found != "" {
			t.add("    " + found)
		}
		if k.Code != nil && hasSource {
			t.add("    code: " + wire.Place(*k.Code))
		}
		if len(k.RoutedTo) > 0 {
			t.add("    routed to " + strings.Join(k.RoutedTo, ", "))
		}
		for _, note := range k.Notes {
			t.add("    " + note)
		}
	}
	c.printTable(t)
}
