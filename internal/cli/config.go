package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

func (c *cli) policy() *cobra.Command {
	cmd := &cobra.Command{
		Use: "config", Short: "Write, check, activate or show the policy", Args: operands(0, 0, ""),
		Example: "  drift-sentinel config check policy.yaml\n  drift-sentinel config apply policy.yaml",
		RunE:    func(cmd *cobra.Command, _ []string) error { return usage(cmd, "name init, check, apply or show") },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "check [FILE]", Short: "Check a policy file, with no store",
		Example: "  drift-sentinel config check policy.yaml", Args: operands(0, 1, ""),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, _, _, err := c.policyFile(cmd, args)
			if err == nil {
				c.printf("%s is a valid policy.\n", displayName(path))
			}
			return err
		},
	}, c.policyInit(), c.policyApply(), &cobra.Command{
		Use: "show", Short: "Print the store's active policy",
		Example: "  drift-sentinel config show > policy.yaml", Args: operands(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.with(cmd, setup{ownPolicy: true, readOnly: true}, func(ctx context.Context, a *app.App) error {
				_, text, err := a.Admin.Policy(ctx)
				if err == nil {
					c.printf("%s", *cmp.Or(text, new("# No policy has been applied, so the defaults hold.\n")))
				}
				return err
			})
		},
	})
	return cmd
}

func (c *cli) policyFile(cmd *cobra.Command, args []string) (path, text string, p *policy.Policy, err error) {
	path = cmp.Or(strings.Join(args, ""), c.config, c.Getenv("DRIFT_CONFIG"))
	if path == "" {
		return "", "", nil, usage(cmd, "name a policy file")
	}
	text, p, err = app.ReadPolicy(path, c.Stdin)
	if err == nil && strings.TrimSpace(text) == "" {
		c.warnf("%s is empty, which means the defaults", displayName(path))
	}
	return path, text, p, err
}

func (c *cli) policyApply() *cobra.Command {
	cmd := &cobra.Command{
		Use: "apply [FILE]", Short: "Make a policy file the store's active policy, and judge every record by it",
		Example: "  drift-sentinel config apply --dry-run policy.yaml\n  drift-sentinel config apply policy.yaml", Args: operands(0, 1, ""),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only count the findings that would open, resolve and be rerouted")
	list := cmd.Flags().Bool("list", false, "with --dry-run, also list those findings")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *list && !*dryRun {
			return usage(cmd, "--list goes with --dry-run")
		}
		path, text, p, err := c.policyFile(cmd, args)
		if err != nil {
			return err
		} else if !*dryRun {
			return c.applyPolicy(cmd, path, text, p)
		}
		return c.with(cmd, setup{ownPolicy: true, readOnly: true}, func(ctx context.Context, a *app.App) error {
			return c.previewPolicy(ctx, a, previewRequest{path, p, *list})
		})
	}
	return cmd
}

func (c *cli) warnUnused(path string, preview *query.Preview) {
	if preview.Resources == 0 {
		return // as on a new store, where nothing could match
	}
	for _, name := range preview.Unused {
		c.warnf("%s: %s matches nothing in the store; check its patterns", displayName(path), name)
	}
}

func (c *cli) applyPolicy(cmd *cobra.Command, path, text string, p *policy.Policy) error {
	var notices atomic.Int64
	return c.with(cmd, setup{ownPolicy: true, onNotice: func(wire.Notice) { notices.Add(1) }}, func(ctx context.Context, a *app.App) error {
		before, _ := a.Query.HealthReport(ctx) // an unreadable policy must not stand in the way of its replacement
		changed, err := a.Admin.SetPolicy(ctx, text)
		if err != nil {
			return err
		}
		if before != nil {
			for _, b := range before.Backlogs {
				if b.Unsent > 0 && !p.Knows(b.Destination) {
					c.warnf("destination %s is gone with %s unsent; open findings go to their new routes, and the rest waits for a destination of that name",
						b.Destination, plural.Of(b.Unsent, "notice"))
				}
			}
		}
		if err := a.Admin.Rejudge(ctx); err != nil {
			return fmt.Errorf("the policy is active, and ticks will finish judging by it: %w", err)
		}
		if len(maps.Collect(p.Matchers())) > 0 {
			preview, err := a.Query.Preview(ctx, p)
			if err != nil {
				return fmt.Errorf("the policy is active, but its matchers could not be checked: %w", err)
			}
			c.warnUnused(path, preview)
		}
		if changed {
			c.printf("%s is now the active policy; judging by it gave %s.\n", displayName(path), plural.Of(int(notices.Load()), "notice"))
		} else {
			c.printf("%s is already the active policy.\n", displayName(path))
		}
		return nil
	})
}
