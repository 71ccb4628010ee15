package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/policy"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/census"
)

func addAssets(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("assets", nil, "read this `FILE` of assets, and no store (repeats)")
}

// withCensus runs a command on the census of the asset files, or if there are none, of the store.
func (c *cli) withCensus(cmd *cobra.Command, assets []string, m *policy.Matcher, do func(*census.Census) error) error {
	finish := func(result *census.Census, err error) error {
		if err != nil {
			return err
		}
		c.warnUncounted(result)
		return do(result)
	}
	if len(assets) > 0 {
		return finish(c.censusOfFiles(cmd, assets, m))
	}
	if cmp.Or(c.store, c.Getenv("DRIFT_STORE")) == "" {
		return usage(cmd, "give a file with --assets, or a store with --store or DRIFT_STORE")
	}
	return c.with(cmd, setup{readOnly: true}, func(ctx context.Context, a *app.App) error {
		if err := c.resolveNames(ctx, a, m); err != nil {
			return err
		}
		return finish(census.Take(a.Query.EachRecord(ctx), *m))
	})
}

func (c *cli) censusOfFiles(cmd *cobra.Command, paths []string, m *policy.Matcher) (_ *census.Census, err error) {
	if len(m.Stack) > 0 {
		return nil, usage(cmd, "assets do not tell their stack; leave out --stack, or read a store in place of --assets")
	}
	policyFile := cmp.Or(c.config, c.Getenv("DRIFT_CONFIG"))
	if err := cmp.Or(m.Check(), oneStdin(append([]string{policyFile}, paths...)...)); err != nil {
		return nil, err
	}
	if c.store != "" {
		c.warnf("--assets is given, so the store is not read")
	}
	for i, name := range m.Resource {
		if isShortName := !strings.ContainsAny(string(name), "/*"); isShortName {
			m.Resource[i] = label.Pattern("*/") + name
		}
	}
	p := policy.Default()
	if policyFile != "" {
		_, p, err = app.ReadPolicy(policyFile, c.Stdin)
		if err != nil {
			return nil, err
		}
	}
	return census.OfAssets(func(assets *census.Assets) error {
		for _, path := range paths {
			if err := c.reading(path, assets.Read); err != nil {
				return err
			}
		}
		return nil
	}, *m, p, time.Now())
}

func (c *cli) warnUncounted(result *census.Census) {
	const typesNamed = 5
	if result.Unknown > 0 {
		c.warnf(`the labels of %s are not known, and are not counted; "scan" a store, or list assets with --content-type=resource`,
			plural.Of(result.Unknown, "resource"))
	}
	types := slices.Sorted(maps.Keys(result.Unsupported))
	if len(types) > typesNamed {
		types = append(types[:typesNamed], "and "+plural.Of(len(types)-typesNamed, "other"))
	}
	if len(types) > 0 {
		c.warnf("assets of types that the catalog lacks are not counted: %s", strings.Join(types, ", "))
	}
}
