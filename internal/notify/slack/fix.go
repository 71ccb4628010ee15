package slack

import (
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/remedy"
)

const statusCommand = "drift-sentinel status"

// fixes offers each way to end a finding.
func fixes(n engine.Notice, f engine.Finding) paragraph {
	var advice paragraph
	commands := remedy.For(n.Resource, n.AssetType, f)
	if commands.Advice != "" {
		advice = paragraph{regular(commands.Advice)}
	}
	apply, direct := command("To fix it with an apply:", commands.Apply), command("To fix it directly:", commands.Direct())
	ways := slices.Concat(apply, direct)
	if commands.Replaces {
		ways = slices.Concat(direct, command("To fix it with an apply, which destroys and recreates the resource in code:", commands.Apply))
	}
	return slices.Concat(advice, ways, command("To accept it:", commands.Accept))
}
