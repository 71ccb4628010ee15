package simulation

import (
	"fmt"
	"strings"
)

type counts struct {
	Runs, Edits, Reads, Calls, Failures, Overlaps, SettingsChanges int
	// Announced counts the lasting drifts that the checks found announced, and Timed the edits that had a deadline.
	Announced, Timed int
	Histories        [classes]int
	// Mistakes counts all mistakes, excused or not.
	Mistakes [classes][mistakeKinds]int
	Excused  [limits][mistakeKinds]int
	// Unexplained counts those without an excuse, in the histories that are not fully evidenced.
	Unexplained [mistakeKinds]int
}

func (c *counts) add(o counts) {
	c.Runs, c.Edits, c.Calls, c.Announced = c.Runs+o.Runs, c.Edits+o.Edits, c.Calls+o.Calls, c.Announced+o.Announced
	c.Reads, c.Failures, c.Overlaps = c.Reads+o.Reads, c.Failures+o.Failures, c.Overlaps+o.Overlaps
	c.SettingsChanges, c.Timed = c.SettingsChanges+o.SettingsChanges, c.Timed+o.Timed
	for class := range classes {
		c.Histories[class] += o.Histories[class]
		for kind := range mistakeKinds {
			c.Mistakes[class][kind] += o.Mistakes[class][kind]
		}
	}
	for kind := range mistakeKinds {
		c.Unexplained[kind] += o.Unexplained[kind]
	}
	for l := range limits {
		for kind := range mistakeKinds {
			c.Excused[l][kind] += o.Excused[l][kind]
		}
	}
}

func (c *counts) excused(kind mistakeKind) (n int) {
	for l := range limits {
		n += c.Excused[l][kind]
	}
	return n
}

// table has the mistakes by class of history, and then the excused ones by limit.
func (c *counts) table() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%-52s", "")
	for _, name := range mistakeNames {
		fmt.Fprintf(&b, "%16s", name)
	}
	row := func(name string, byKind [mistakeKinds]int) {
		fmt.Fprintf(&b, "\n%-52s", name)
		for _, n := range byKind {
			fmt.Fprintf(&b, "%16d", n)
		}
	}
	for class, name := range classNames {
		row(fmt.Sprintf("%s (%d histories)", name, c.Histories[class]), c.Mistakes[class])
	}
	for l, name := range limitNames {
		row("  excused: "+name, c.Excused[l])
	}
	row("  with no excuse", c.Unexplained)
	return b.String()
}
