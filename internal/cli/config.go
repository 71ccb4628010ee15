package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
)

func (c *cli) policy() *cobra.Command {
	cmd := &cobra.Command{
		Use: "config", Short: "Check, activate or show the policy", Args: operands(0, 0, ""),
		Example: "  drift-sentinel config check policy.yaml\n  drift-sentinel config apply policy.yaml",
		RunE:    func(cmd *cobra.Command, _ []string) error { return usage(cmd, "name check, apply or show") },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "check [FILE]", Short: "Check a policy file, with no store",
		Example: "  drift-sentinel config check policy.yaml", Args: operands(0, 1, ""),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, _, err := c.policyFile(cmd, args)
			if err == nil {
				c.printf("%s is a valid policy.\n", label(path))
			}
			return err
		},
	}, &cobra.Command{
		Use: "apply [FILE]", Short: "Make a policy file the store's active policy, and judge every record by it",
		Example: "  drift-sentinel config apply policy.yaml", Args: operands(0, 1, ""),
		RunE: c.applyPolicy,
	}, &cobra.Command{
		Use: "show", Short: "Print the store's active policy",
		Example: "  drift-sentinel config show > policy.yaml", Args: operands(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.with(cmd, setup{ownPolicy: true}, func(ctx context.Context, a *app.App) error {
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

func (c *cli) policyFile(cmd *cobra.Command, args []string) (path, text string, err error) {
	if path = cmp.Or(strings.Join(args, ""), c.config, c.Getenv("DRIFT_CONFIG")); path == "" {
		return "", "", usage(cmd, "name a policy file")
	}
	text, _, err = app.ReadPolicy(path, c.Stdin)
	if err == nil && strings.TrimSpace(text) == "" {
		c.warnf("%s is empty, which means the defaults", label(path))
	}
	return path, text, err
}

func (c *cli) applyPolicy(cmd *cobra.Command, args []string) error {
	path, text, err := c.policyFile(cmd, args)
	if err != nil {
		return err
	}
	var notices atomic.Int64
	return c.with(cmd, setup{ownPolicy: true, onNotice: func(engine.Wire) { notices.Add(1) }}, func(ctx context.Context, a *app.App) error {
		before, _ := a.Query.HealthReport(ctx) // an unreadable policy must not stand in the way of its replacement
		changed, err := a.Admin.SetPolicy(ctx, text)
		if err != nil {
			return err
		}
		if active, _, err := a.Admin.Policy(ctx); err == nil && before != nil {
			for _, b := range before.Backlogs {
				if b.Unsent > 0 && !active.Knows(b.Destination) {
					c.warnf("destination %s is gone with %s unsent; open findings go to their new routes, and the rest waits for a destination of that name",
						b.Destination, plural(b.Unsent, "notice"))
				}
			}
		}
		if err := a.Admin.Rejudge(ctx); err != nil {
			return fmt.Errorf("the policy is active, and ticks will finish judging by it: %w", err)
		}
		if changed {
			c.printf("%s is now the active policy; judging by it gave %s.\n", label(path), plural(int(notices.Load()), "notice"))
		} else {
			c.printf("%s is already the active policy.\n", label(path))
		}
		return nil
	})
}
