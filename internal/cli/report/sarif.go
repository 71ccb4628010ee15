package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/query"
)

// Gate says how a check's findings are to be shown in a pull request.
type Gate struct {
	// PassesOld makes a note of each breach that was there before the plan.
	PassesOld bool
	// PathOf returns a file of the code from the top of its repository.
	PathOf func(file string) string
}

// These are the parts of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules,omitempty"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID          engine.Kind `json:"id"`
		Description sarifText   `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		Rule         engine.Kind       `json:"ruleId"`
		Level        string            `json:"level"`
		Baseline     string            `json:"baselineState,omitzero"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical *sarifLine  `json:"physicalLocation,omitzero"`
		Logical  []sarifName `json:"logicalLocations"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
	}
	sarifLine struct {
		File struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line int `json:"startLine"`
		} `json:"region"`
	}
)

var sarifRules = map[engine.Kind]string{
	engine.MissingLabel: "A required label is missing", engine.InvalidLabel: "A label has a value that the policy does not allow",
}

// SARIF writes findings for code scanning. One has a line only if the code was read.
func SARIF(w io.Writer, findings []query.ShownFinding, gate Gate) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "Drift Sentinel"
	for _, f := range findings {
		rule := sarifRule{f.Kind, sarifText{cmp.Or(sarifRules[f.Kind], "The cloud differs from the code: "+string(f.Kind))}}
		if !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		run.Results = append(run.Results, gate.resultOf(f))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func (g Gate) resultOf(f query.ShownFinding) sarifResult {
	location := sarifLocation{Logical: []sarifName{{cmp.Or(f.Address, f.Resource)}}}
	if f.Code != nil {
		location.Physical = &sarifLine{}
		location.Physical.File.URI, location.Physical.Region.Line = (&url.URL{Path: g.PathOf(f.Code.File)}).String(), f.Code.Line
	}
	result := sarifResult{
		Rule: f.Kind, Level: "error", Message: sarifText{escapeLinks.Replace(sarifMessage(f))}, Locations: []sarifLocation{location},
		Fingerprints: map[string]string{"finding/v1": strings.Join([]string{f.Resource, string(f.Field), f.Key}, " ")},
	}
	switch {
	case f.Old && g.PassesOld:
		result.Level, result.Baseline = "note", "unchanged"
	case f.Severity == engine.Info, f.Status != engine.Open:
		result.Level = "warning"
	}
	return result
}

// escapeLinks keeps users' text from making a link, which SARIF has even in plain messages.
var escapeLinks = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

func sarifMessage(f query.ShownFinding) string {
	quoted := func(value *string) string {
		if value == nil {
			return "absent"
		}
		return strconv.Quote(*value)
	}
	subject := fmt.Sprintf("%q in %s of %s", f.Key, f.Field, cmp.Or(f.Address, f.Resource))
	switch {
	case f.Kind == engine.Deleted:
		return f.Resource + " has been deleted."
	case f.Kind == engine.Conflict:
		return subject + " is set to different values by several stacks."
	case f.Required != nil:
		return fmt.Sprintf("%s is %s, and the policy requires %s.", subject, quoted(f.Actual), f.Required)
	}
	return fmt.Sprintf("%s is %s, and should be %s.", subject, quoted(f.Actual), quoted(f.Expected))
}
