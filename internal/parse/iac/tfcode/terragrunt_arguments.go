package tfcode

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// readExtraArguments finds the variables that the unit passes to an apply besides its inputs.
func (u *unit) readExtraArguments() {
	var names []string
	byName := map[string]place{}
	for _, c := range u.configs {
		for _, settings := range c.blocks("terraform") {
			for _, b := range (block{settings}).nested("extra_arguments", "name") {
				if _, isOverride := byName[b.Labels[0]]; !isOverride {
					names = append(names, b.Labels[0])
				}
				byName[b.Labels[0]] = place{block{b}, c.top}
			}
		}
	}
	for _, name := range names {
		p := byName[name]
		if commands, areKnown := textsOf(p.setting("commands")); areKnown && !slices.Contains(commands, "apply") {
			continue
		}
		if !u.addVarFiles(p) || maySetVariables(p) {
			u.hasUnknownVariables = true
			u.noteUnknown(p.block[0].DefRange, "what it sets the variables to")
		}
	}
}

// addVarFiles reports whether all of a block's files are known, and in the checkout.
func (u *unit) addVarFiles(p place) bool {
	for _, attribute := range []string{"required_var_files", "optional_var_files"} {
		names, areKnown := textsOf(p.setting(attribute))
		if !areKnown {
			return false
		}
		for _, name := range names {
			path, err := p.scope.checkout.locateCode(absolute(u.dir, name))
			isLeftOut := errors.Is(err, fs.ErrNotExist) && attribute == "optional_var_files"
			if err == nil {
				u.varFiles = append(u.varFiles, path)
			} else if !isLeftOut {
				return false
			}
		}
	}
	return true
}

// maySetVariables reports whether a block may do that by a flag or through the environment.
func maySetVariables(p place) bool {
	arguments, areKnown := textsOf(p.setting("arguments"))
	hasFlag := slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(strings.TrimLeft(argument, "-"), "var") })
	environment := labelMap{hasAllKeys: true}
	if expr := p.block.attribute("env_vars"); expr != nil {
		environment = site{expr: expr, scope: p.scope}.evaluateMap(0)
	}
	hasVariable := slices.ContainsFunc(sortedKeys(environment.entries), func(name string) bool {
		return strings.HasPrefix(name, "TF_VAR_") || strings.HasPrefix(name, "TF_CLI_ARGS")
	})
	return !areKnown || hasFlag || !environment.hasAllKeys || hasVariable
}

// textsOf returns the strings of a list, which may be null.
func textsOf(list cty.Value) (texts []string, areKnown bool) {
	list, _ = list.Unmark()
	if !isCollection(list) {
		return nil, list.IsKnown() && list.IsNull()
	}
	for _, element := range list.AsValueSlice() {
		text, isKnown := textOf(element)
		if !isKnown {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}
