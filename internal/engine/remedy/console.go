package remedy

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

const console = "https://console.cloud.google.com/"

// ConsoleURL returns a resource's page in the Cloud console, or else a search for its name.
// assetType may be empty.
func ConsoleURL(fullName, assetType string) string {
	page := "search;q=" + escape(path.Base(fullName))
	if k, parts := lookUp(fullName, assetType); k.page != "" {
		page = parts.fill(k.page, escape)
	}
	segments := strings.Split(fullName, "/")
	i := slices.Index(segments, "projects")
	if i < 0 || i+1 == len(segments) {
		return console + page
	}
	separator := "?"
	if strings.Contains(page, "?") {
		separator = "&"
	}
	return console + page + separator + "project=" + escape(segments[i+1])
}

// escape is safe in both a path and a query.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
