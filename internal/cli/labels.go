package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/census"
)

func (c *cli) labels() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "labels [--assets FILE] [MATCHERS]",
		Short: "Count the labels that exist, and find those that are spelt in several ways",
		Long: `List each label key that the cloud shows, with its resources, coverage, owners and commonest values,
and then the keys and values that are probably one thing spelt differently. It reads the store, or
with --assets only those files. --field counts another map, such as annotations.

` + matchersHelp,
		Example: `  drift-sentinel labels --assets assets.json
  drift-sentinel labels --project 'prod-*' --key cost-center --format json`,
		Args: operands(0, 0, ""),
	}
	assets, m, format := addAssets(cmd), addMatchers(cmd), addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return c.withCensus(cmd, *assets, m, func(result *census.Census) error {
			if *format == asJSON {
				return c.printJSON(result)
			}
			c.printKeys(result)
			c.printSpellings(result)
			c.printf("%s on %s", plural.Of(len(result.Keys), "key"), plural.Of(result.Resources, "resource"))
			if result.ServiceMade > 0 {
				c.printf(", of which services made %d", result.ServiceMade)
			}
			c.printf(".\n")
			return nil
		})
	}
	return cmd
}

func (c *cli) printKeys(result *census.Census) {
	const valuesPerRow = 3
	if len(result.Keys) == 0 {
		return
	}
	t := table{{"KEY", "RESOURCES", "COVERAGE", "OWNERS", "COMMONEST VALUES"}}
	for _, k := range result.Keys {
		var owners []string
		for _, owner := range k.OwnersInOrder() {
			owners = append(owners, string(owner))
		}
		values := countedValues(k.Commonest(valuesPerRow))
		if k.DistinctValues > valuesPerRow {
			values += fmt.Sprintf(" and %d more", k.DistinctValues-valuesPerRow)
		}
		t.add(censusKeyName(k), strconv.Itoa(k.Resources), k.Percent(), strings.Join(owners, ", "), values)
	}
	c.printTable(t)
	c.printf("\n")
}

func (c *cli) printSpellings(result *census.Census) {
	var keys, values table
	isListed := map[*census.Key]bool{}
	for _, group := range result.SimilarKeys() {
		var spellings []string
		for _, k := range group {
			spellings, isListed[k] = append(spellings, fmt.Sprintf("%s (%d)", censusKeyName(k), k.Resources)), true
		}
		keys.add("  " + strings.Join(spellings, ", "))
	}
	for _, k := range result.Keys {
		if len(k.Similar) > 0 && !isListed[k] { // as when --key leaves the others out
			keys.add("  " + censusKeyName(k) + ", " + strings.Join(k.Similar, ", "))
		}
		for _, group := range k.SimilarValues {
			values.add("  " + censusKeyName(k) + ": " + countedValues(group))
		}
	}
	section := func(heading string, rows table) {
		if len(rows) > 0 {
			c.printf("%s\n", heading)
			c.printTable(rows)
			c.printf("\n")
		}
	}
	section("Probably one key:", keys)
	section("Probably one value:", values)
}

func censusKeyName(k *census.Key) string { return keyName(wire.View{Field: k.Field, Key: k.Key}) }

func countedValues(values []census.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprintf("%s (%d)", shown(&v.Value), v.Resources)
	}
	return strings.Join(texts, ", ")
}
