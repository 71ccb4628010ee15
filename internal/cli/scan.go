package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/scan"
)

func (c *cli) scan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan --scope SCOPE",
		Short: "Read the inventory, to see what exists and to repair lost events",
		Long: `Read a scope's assets from Cloud Asset Inventory and judge them. A snapshot never overrides a
newer event, and only a scan that reaches its end concludes that a resource is gone. If Cloud
Asset refuses a type, the scan warns and goes on without it.`,
		Example: `  drift-sentinel scan --scope projects/example
  drift-sentinel scan --scope organizations/123456 --asset-type storage.googleapis.com/Bucket`,
		Args: operands(0, 0, ""),
	}
	scopes := cmd.Flags().StringArray("scope", nil, "projects/…, folders/… or organizations/… (`SCOPE`; repeats)")
	types := cmd.Flags().StringSlice("asset-type", nil, "only this `TYPE` (repeats; default: those of the default feed)")
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if len(*scopes) == 0 {
			return usage(cmd, "name a project, folder or organization with --scope")
		}
		for _, scope := range *scopes {
			if err := feed.CheckScope(scope); err != nil {
				return err
			}
		}
		for _, name := range *types {
			if err := catalog.CheckType(name); err != nil {
				return err
			}
		}
		return c.with(cmd, setup{cloud: true}, func(ctx context.Context, a *app.App) error {
			var scans []*scan.Report
			for _, scope := range *scopes {
				done, err := a.Scan.Run(ctx, feed.Query{Scope: scope, AssetTypes: *types})
				if err != nil {
					return fmt.Errorf("scanning %s: %w", scope, err)
				}
				c.warnRefused(scope, done.RefusedTypes)
				scans = append(scans, done)
				if *format == asTable {
					c.printf("%s: %s, %s changed, %s\n", scope, plural.Of(done.Assets, "asset"), plural.Of(done.Written, "record"), plural.Of(done.Notices, "notice"))
				}
			}
			if *format == asJSON {
				return c.printJSON(map[string][]*scan.Report{"scans": scans})
			}
			return nil
		})
	}
	return cmd
}

func (c *cli) warnRefused(scope string, assetTypes []string) {
	for _, name := range assetTypes {
		c.warnf("%s: Cloud Asset refuses the type %s, so its resources were not read; a newer drift-sentinel may know it by another name", scope, name)
	}
}
