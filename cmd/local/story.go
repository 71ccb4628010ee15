package main

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/reader"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

var (
	//go:embed story/terraform.tfstate
	storyState string
	//go:embed story/main.tf
	storyCode string
	//go:embed story/policy.yaml
	storyPolicy string
)

// scene is one change in the cloud.
type scene struct {
	title      string
	bucket     string
	key, value string
	// by made the change, and tool is the user agent that the audit log gives.
	by, tool string
	// showsPatch means that the demo goes on to ask "adopt" how the code could keep the value.
	showsPatch bool
}

var story = []scene{
	{title: "Dataplex puts a system label on a bucket.", bucket: "invoices", key: "goog-dataplex-lake-id", value: "finance"},
	{title: "A script adds a label that no code owns.", bucket: "exports", key: "backup", value: "weekly"},
	{
		title: "Someone changes a cost centre with gcloud.", bucket: "invoices", key: "cost-center", value: "cc-9999",
		by: "on-call@example.com", tool: "google-cloud-sdk gcloud/540.0.0 command/gcloud.storage.buckets.update", showsPatch: true,
	},
	{title: "Instead, the label is put back.", bucket: "invoices", key: "cost-center", value: "cc-1042"},
	{
		title: "Someone makes a bucket by hand, with no cost centre.", bucket: "scratch", key: "team", value: "billing",
		by: "analyst@example.com", tool: "google-cloud-sdk gcloud/540.0.0 command/gcloud.storage.buckets.create",
	},
}

// cloud stands in for Google: it holds the buckets' labels, and builds the messages about them.
type cloud map[string]map[string]string

// newCloud starts from the labels that the state has seen.
func newCloud() (cloud, error) {
	doc, err := reader.Read(strings.NewReader(storyState))
	if err != nil {
		return nil, err
	}
	c := cloud{}
	for _, d := range doc.Resources {
		labels := map[string]string{}
		for key, value := range d.Maps[0].Seen {
			labels[key] = value.String()
		}
		c[catalog.ShortName(d.Name)] = labels
	}
	return c, nil
}

// play makes a scene's change, and returns the messages that Google would publish.
func (c cloud) play(s scene, at time.Time) (messages []string) {
	when := at.UTC().Format(time.RFC3339Nano)
	method, prior := "update", `"priorAssetState": "PRESENT", "priorAsset": `+c.asset(s.bucket, when)
	if c[s.bucket] == nil {
		method, prior, c[s.bucket] = "create", `"priorAssetState": "DOES_NOT_EXIST"`, map[string]string{}
	}
	if s.by != "" {
		messages = append(messages, fmt.Sprintf(`{
			"logName": "projects/demo/logs/cloudaudit.googleapis.com%%2Factivity", "timestamp": %q,
			"protoPayload": {
				"@type": "type.googleapis.com/google.cloud.audit.AuditLog",
				"serviceName": "storage.googleapis.com", "methodName": "storage.buckets.%s",
				"resourceName": "projects/_/buckets/%s",
				"authenticationInfo": {"principalEmail": %q}, "requestMetadata": {"callerSuppliedUserAgent": %q}}}`,
			when, method, s.bucket, s.by, s.tool))
	}
	c[s.bucket][s.key] = s.value
	return append(messages, fmt.Sprintf(`{"asset": %s, %s}`, c.asset(s.bucket, when), prior))
}

func (c cloud) asset(bucket, when string) string {
	return fmt.Sprintf(`{
		"name": "//storage.googleapis.com/%s", "assetType": "storage.googleapis.com/Bucket",
		"ancestors": ["projects/1234"], "updateTime": %q, "resource": {"data": {"labels": %s}}}`,
		bucket, when, docs.Encode(c[bucket]))
}
