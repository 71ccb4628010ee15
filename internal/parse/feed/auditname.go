package feed

import (
	"cmp"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
)

// auditNaming says how a service's audit entries differ from the rule, which is that an asset's
// name is "//" + serviceName + "/" + resourceName.
type auditNaming struct {
	host   string                 // of asset names
	path   func(*logEntry) string // what follows the host, or "" if the entry names no asset
	handle bool                   // the result is only a handle
}

var auditNamings = map[string]auditNaming{
	"bigquery.googleapis.com":      {path: bigQueryPath},
	"bigtableadmin.googleapis.com": {host: "bigtable.googleapis.com"},
	"cloudsql.googleapis.com":      {path: sqlPath},
	"dns.googleapis.com":           {path: zonePath, handle: true},
	"run.googleapis.com":           {path: runPath},
	"sqladmin.googleapis.com":      {host: "cloudsql.googleapis.com", path: sqlPath},
	"storage.googleapis.com":       {path: bucketPath},
}

// target returns the name or the handle of the asset that an entry is about, or neither.
func (e *logEntry) target() (name, handle string) {
	naming := auditNamings[e.Audit.Service]
	if naming.path == nil {
		naming.path = rootedPath
	}
	host, path := cmp.Or(naming.host, e.Audit.Service), naming.path(e)
	name = "//" + host + "/" + path
	incomplete := host == "" || path == ""
	switch {
	case incomplete || len(name) > maxNameBytes:
		return "", ""
	case naming.handle:
		return "", name
	default:
		return name, ""
	}
}

// resourceName returns the entry's resourceName without the host that a few services put first.
func (e *logEntry) resourceName() string {
	return strings.TrimPrefix(e.Audit.Resource, "//"+e.Audit.Service+"/")
}

func rootedPath(e *logEntry) string {
	switch root, rest, _ := strings.Cut(e.resourceName(), "/"); root {
	case "projects", "folders", "organizations":
		if rest != "" {
			return e.resourceName()
		}
	}
	return ""
}

// bucketPath reads "projects/_/buckets/NAME". Anything longer is inside the bucket.
func bucketPath(e *logEntry) string {
	if name, ok := strings.CutPrefix(e.resourceName(), "projects/_/buckets/"); ok && !strings.Contains(name, "/") {
		return name
	}
	return ""
}

// bigQueryPath leaves out jobs, and the legacy entries that name only a collection.
func bigQueryPath(e *logEntry) string {
	if path := rootedPath(e); strings.Contains(path, "/datasets/") && strings.Count(path, "/")%2 == 1 {
		return path
	}
	return ""
}

// sqlPath also reads older entries, which say "instances/PROJECT:NAME" or name only the project.
func sqlPath(e *logEntry) string {
	if path := rootedPath(e); strings.Contains(path, "/instances/") {
		return path
	}
	id, ok := strings.CutPrefix(e.resourceName(), "instances/")
	if !ok {
		id = e.Resource.Labels.Database
	}
	colon := strings.LastIndexByte(id, ':') // A project's ID may have one too.
	if colon < 0 {
		return ""
	}
	return "projects/" + id[:colon] + "/instances/" + id[colon+1:]
}

// runPath also reads the v1 API's "namespaces/PROJECT/services/NAME", which has no location.
func runPath(e *logEntry) string {
	rest, ok := strings.CutPrefix(e.resourceName(), "namespaces/")
	if !ok {
		return rootedPath(e)
	}
	project, rest, _ := strings.Cut(rest, "/")
	location := cmp.Or(e.Resource.Labels.Location, cmp.Or(e.Audit.Location.Current...))
	if location == "" || rest == "" {
		return ""
	}
	return "projects/" + project + "/locations/" + location + "/" + rest
}

// zonePath reads "managedZones/NAME". The zone's asset is named by number instead.
func zonePath(e *logEntry) string {
	before, zone, _ := strings.Cut(e.resourceName(), "managedZones/")
	project := cmp.Or(catalog.Project("//"+e.Audit.Service+"/"+before), e.Resource.Labels.Project)
	if strings.Contains(zone, "/") {
		return ""
	}
	return strings.TrimPrefix(zoneHandle(project, zone), dnsHost)
}

const dnsHost = "//dns.googleapis.com/"

// zoneHandle has the form of an asset name, so that its project can be converted to an ID like one.
func zoneHandle(project, zone string) string {
	if project == "" || zone == "" {
		return ""
	}
	return dnsHost + "projects/" + project + "/managedZones/" + zone
}
