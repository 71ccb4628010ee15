package report

import (
	"cmp"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/engine/wire"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/support/plural"
)

const day = 24 * time.Hour

// The group names for findings without an actor or a project, and without a stack.
const unknown, unclaimed = "(unknown)", "(unclaimed)"

func orUnclaimed(stacks []string) []string {
	if len(stacks) == 0 {
		return []string{unclaimed}
	}
	return stacks
}

// link leads to a view of the page.
func link(view string, filters url.Values) string { return "#" + view + "?" + filters.Encode() }

// number groups a count's digits in threes.
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// count is plural.Of with grouped digits.
func count(n int, noun string) string { return number(n) + " " + plural.Noun(n, noun) }

func minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") + " UTC" }

func second(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func minuteIfKnown(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return minute(t)
}

// exactDuration gives the time from one second to another, with nothing left out.
func exactDuration(from, to time.Time) string {
	d := time.Duration(max(0, to.Unix()-from.Unix())) * time.Second
	var parts []string
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{day, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}} {
		if d >= unit.length {
			parts, d = append(parts, count(int(d/unit.length), unit.name)), d%unit.length
		}
	}
	return cmp.Or(strings.Join(parts, " "), "under a second")
}

// formatDuration gives a duration in a single suitable unit.
func formatDuration(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "< 1 min"
	case d < 2*time.Hour:
		return number(int(d/time.Minute)) + " min"
	case d < 2*day:
		return count(int(d/time.Hour), "hour")
	}
	return count(int(d/day), "day")
}

// keyName tells a label from an annotation of the same key.
func keyName(ref label.Ref) string {
	switch ref.Field {
	case "":
		return "(whole resource)"
	case label.FieldLabels:
		return ref.Key
	}
	return ref.Key + " (" + string(ref.Field) + ")"
}

// typeName shortens "storage.googleapis.com/Bucket" to "storage Bucket".
func typeName(assetType string) string { return strings.Replace(assetType, ".googleapis.com/", " ", 1) }

func shortName(resource string) string { return path.Base(resource) }

// placeOf returns what lies between a resource's project and its short name, such as "zones/us-east1-b".
func placeOf(resource string) string {
	segments := strings.Split(strings.TrimPrefix(resource, "//"), "/")
	segments = segments[1:]
	if len(segments) > 2 && segments[0] == "projects" {
		segments = segments[2:]
	}
	onlyItsCollection := len(segments) <= 2
	if onlyItsCollection {
		return ""
	}
	return path.Join(segments[:len(segments)-2]...)
}

// principals names who made a change, or each candidate. It is empty when nobody is known.
func principals(actors []ownership.Actor) string {
	names := make([]string, len(actors))
	for i, a := range actors {
		names[i] = a.Principal
	}
	return strings.Join(names, " or ")
}

// who is principals with all that is known of each.
func who(actors []ownership.Actor) string {
	names := make([]string, len(actors))
	for i, a := range actors {
		names[i] = a.Principal
		if a.Impersonator != "" {
			names[i] += ", impersonated by " + a.Impersonator
		}
		if a.Tool != "" {
			names[i] += ", via " + a.Tool
		}
	}
	return strings.Join(names, "; or ")
}

func nextApply(f engine.Finding) string {
	will := wire.Forecast(f.Verdict)
	if f.Absorbed {
		will += " (the state holds the change too)"
	}
	return will
}

// sortable writes a time so that the order of the text is the order of the times.
func sortable(t time.Time) string { return t.UTC().Format("20060102150405.000000000") }
