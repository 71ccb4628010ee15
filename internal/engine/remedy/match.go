package remedy

import "strings"

// parts maps each placeholder of a pattern, braces included, to its segment of a name.
type parts map[string]string

// lookUp returns the first kind that fits a resource, or the zero kind.
func lookUp(name, assetType string) (kind, parts) {
	for _, k := range kinds {
		if assetType != "" && assetType != k.assetType {
			continue
		}
		if p, ok := match(k.name, name); ok {
			return k, p
		}
	}
	return kind{}, nil
}

func match(pattern, name string) (parts, bool) {
	if strings.Count(pattern, "/") != strings.Count(name, "/") {
		return nil, false
	}
	p, segments := parts{}, strings.Split(name, "/")
	for i, want := range strings.Split(pattern, "/") {
		switch got := segments[i]; {
		case strings.HasPrefix(want, "{"):
			if got == "" || got[0] == '-' { // gcloud would take it for a flag
				return nil, false
			}
			p[want] = got
		case want == got, want == "zones" && got == "locations", want == "locations" && got == "zones":
		default:
			return nil, false
		}
	}
	return p, true
}

// fill replaces the placeholders in a template, in one pass so that no segment is taken for one.
func (p parts) fill(template string, escape func(string) string) string {
	var pairs []string
	for placeholder, segment := range p {
		pairs = append(pairs, placeholder, escape(segment))
	}
	return strings.NewReplacer(pairs...).Replace(template)
}
