package engine

import (
	"net/url"
	"path"
	"strconv"

	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// CodePlace is where the code makes a key's expected value. For a key that it lacks, and for Pulumi, that is
// where it declares the resource.
type CodePlace struct {
	File string `json:"file"`
	Line int    `json:"line"`
	URL  string `json:"url,omitzero"`
	// SharedBy counts the resources that get a value from the line.
	SharedBy int `json:"shared_by,omitzero"`
}

// String returns the place as "FILE:LINE".
func (p CodePlace) String() string { return p.File + ":" + strconv.Itoa(p.Line) }

// CodeLinks makes links to the commit from which a stack's code was read.
type CodeLinks struct {
	// Commit is the URL under which a forge shows that commit's files, or empty if there is none.
	Commit string `json:"commit,omitzero"`
	// Dir leads from the top of the repository to the directory that lines are relative to.
	Dir string `json:"dir,omitzero"`
}

// Place returns a line with its link.
func (l CodeLinks) Place(line ownership.Line) *CodePlace {
	return &CodePlace{line.File, line.Line, l.to(line), line.SharedBy}
}

func (l CodeLinks) to(line ownership.Line) string {
	if l.Commit == "" || line.Uncommitted {
		return ""
	}
	file := url.URL{Path: "/" + path.Join(l.Dir, line.File), Fragment: "L" + strconv.Itoa(line.Line)}
	return l.Commit + file.String()
}

// placeInCode returns the place of a verdict's key in the code of its claim, or nil if that is not known.
func (j judge) placeInCode(v Verdict) *CodePlace {
	for _, c := range j.record.Claims {
		if c.Line == (ownership.Line{}) || c.Address != v.Address || j.conditions.Policy.Alias(c.Stack) != v.Stack {
			continue
		}
		line := c.Line
		if m := c.Map(v.Field); m != nil && v.Expected.Present && c.Tool != ownership.Pulumi {
			intent := m.Key(v.Key).Code
			if intent.Want != v.Expected {
				return nil
			}
			line = intent.Line
		}
		return j.conditions.Stacks[c.Stack].Links.Place(line)
	}
	return nil
}
