package report

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// maxGroups is how many keys, projects or stacks a table of compliance shows.
const maxGroups = 200

// compliances are the script's words for them.
var compliances = map[engine.Compliance]string{engine.Compliant: "compliant", engine.Undecided: "undecided", engine.Breached: "breached"}

// compliance is how the estate stands against the policy's requirements.
type compliance struct {
	All                       complianceGroup
	byKey, byProject, byStack map[string]*complianceGroup
}

// complianceGroup counts some resources by how they stand.
type complianceGroup struct {
	Name                                     string
	Required, Compliant, Undecided, Breached int
	Unclaimed                                int // of the breached
	// filter is the name by which the script selects the group.
	filter string
}

type complianceTable struct {
	Name, Heading string
	Groups        []*complianceGroup // those with the most breaches first
	Omitted       int
}

func newCompliance() *compliance {
	return &compliance{byKey: map[string]*complianceGroup{}, byProject: map[string]*complianceGroup{}, byStack: map[string]*complianceGroup{}}
}

// worstCompliance returns that of the resource's worst label.
func worstCompliance(r estate.Resource) (worst engine.Compliance) {
	for _, v := range r.Keys {
		worst = max(worst, v.Compliance)
	}
	return worst
}

func (c *compliance) addResource(r estate.Resource) {
	add := func(groups map[string]*complianceGroup, filter, name string, standing engine.Compliance) {
		if standing == engine.NotRequired {
			return
		}
		if groups[name] == nil {
			groups[name] = &complianceGroup{Name: name, filter: filter}
		}
		groups[name].add(standing, r)
	}
	worst := worstCompliance(r)
	c.All.add(worst, r)
	for _, v := range r.Keys {
		add(c.byKey, "label", keyName(v.Ref), v.Compliance)
	}
	add(c.byProject, "project", cmp.Or(r.Project, unknown), worst)
	for _, stack := range orUnclaimed(r.Stacks) {
		add(c.byStack, "stack", stack, worst)
	}
}

func (g *complianceGroup) add(standing engine.Compliance, r estate.Resource) {
	switch standing {
	case engine.NotRequired:
		return
	case engine.Compliant:
		g.Compliant++
	case engine.Undecided:
		g.Undecided++
	case engine.Breached:
		g.Breached++
		if r.Coverage == estate.Unclaimed {
			g.Unclaimed++
		}
	}
	g.Required++
}

// Share is the part that is compliant. It is rounded down, so that only all is 100%.
func (g complianceGroup) Share() string {
	return strconv.Itoa(100*g.Compliant/max(g.Required, 1)) + "%"
}

// Link leads to the group's resources that stand a certain way.
func (g complianceGroup) Link(show string) string {
	query := url.Values{"show": {show}}
	if g.filter != "" {
		query.Set(g.filter, g.Name)
	}
	return link("resources", query)
}

// UnclaimedLink leads to the group's unclaimed resources that are in breach.
func (g complianceGroup) UnclaimedLink() string { return g.Link("breached") + "&coverage=unclaimed" }

// Tables returns the groups by key, project and stack.
func (c *compliance) Tables() []complianceTable {
	table := func(name, heading string, groups map[string]*complianceGroup) complianceTable {
		all := slices.SortedFunc(maps.Values(groups), func(a, b *complianceGroup) int {
			return cmp.Or(cmp.Compare(b.Breached, a.Breached), cmp.Compare(a.Name, b.Name))
		})
		return complianceTable{name, heading, all[:min(len(all), maxGroups)], max(0, len(all)-maxGroups)}
	}
	return []complianceTable{table("key", "Key", c.byKey), table("project", "Project", c.byProject), table("stack", "Stack", c.byStack)}
}
