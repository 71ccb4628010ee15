package synthetic

// The state is laid out as Terraform writes it, since a reader pays for every byte that it skips.
const (
	stateHead = `{
  "version": 4,
  "terraform_version": "1.15.5",
  "serial": %d,
  "lineage": "62c04c5e-738a-aec5-07a1-%012x",
  "outputs": {},
  "resources": [
    {
      "mode": "managed",
      "type": "google_storage_bucket",
      "name": "all",
      "provider": "provider[\"registry.terraform.io/hashicorp/google\"]",
      "instances": [`

	// stateInstance takes the index, the name, the declared labels and all labels.
	stateInstance = `
        {
          "index_key": %[1]d,
          "schema_version": 4,
          "attributes": {
            "autoclass": [],
            "cors": [],
            "custom_placement_config": [],
            "default_event_based_hold": false,
            "deletion_policy": "DELETE",
            "effective_labels": %[4]s,
            "enable_object_retention": false,
            "encryption": [],
            "force_destroy": false,
            "hierarchical_namespace": [
              {
                "enabled": false
              }
            ],
            "id": "%[2]s",
            "ip_filter": [],
            "labels": %[3]s,
            "lifecycle_rule": [],
            "location": "US",
            "logging": [],
            "name": "%[2]s",
            "project": "demo",
            "project_number": 1234,
            "public_access_prevention": null,
            "requester_pays": false,
            "retention_policy": [],
            "rpo": null,
            "self_link": "https://www.googleapis.com/storage/v1/b/%[2]s",
            "soft_delete_policy": [],
            "storage_class": "STANDARD",
            "terraform_labels": %[4]s,
            "time_created": "2026-01-05T10:00:00.000Z",
            "timeouts": null,
            "uniform_bucket_level_access": false,
            "updated": "2026-01-05T10:00:00.000Z",
            "url": "gs://%[2]s",
            "versioning": [],
            "website": []
          },
          "sensitive_attributes": [],
          "identity_schema_version": 0
        }`

	stateTail = `
      ]
    }
  ],
  "check_results": null
}
`
)

// asset takes the name, the labels and the time.
const asset = `{"name":"//storage.googleapis.com/%[1]s","assetType":"storage.googleapis.com/Bucket","resource":{"version":"v1",` +
	`"discoveryDocumentUri":"https://www.googleapis.com/discovery/v1/apis/storage/v1/rest","discoveryName":"Bucket",` +
	`"parent":"//cloudresourcemanager.googleapis.com/projects/1234","data":{"acl":[],"billing":{},"cors":[],"etag":"CAE=",` +
	`"iamConfiguration":{"publicAccessPrevention":"inherited","uniformBucketLevelAccess":{"enabled":false}},"id":"%[1]s",` +
	`"kind":"storage#bucket","labels":%[2]s,"lifecycle":{"rule":[]},"location":"US","locationType":"multi-region","metageneration":1,` +
	`"name":"%[1]s","projectNumber":1234,"selfLink":"https://www.googleapis.com/storage/v1/b/%[1]s","storageClass":"STANDARD",` +
	`"timeCreated":"2026-01-05T10:00:00Z","updated":"%[3]s"},"location":"us"},"ancestors":["projects/1234","organizations/99"],"updateTime":"%[3]s"}`

// auditEntry takes the name and the time.
const auditEntry = `{"logName":"projects/demo/logs/cloudaudit.googleapis.com%%2Factivity","timestamp":"%[2]s",` +
	`"resource":{"type":"gcs_bucket","labels":{"project_id":"demo","bucket_name":"%[1]s"}},` +
	`"protoPayload":{"serviceName":"storage.googleapis.com","methodName":"storage.buckets.update",` +
	`"resourceName":"projects/_/buckets/%[1]s","authenticationInfo":{"principalEmail":"ada@example.com"}}}`

// push takes the data, as a JSON string.
const push = `{"message":{"data":%s,"messageId":"1","message_id":"1","publishTime":"2026-01-05T11:00:00Z",` +
	`"publish_time":"2026-01-05T11:00:00Z"},"subscription":"projects/demo/subscriptions/events"}`
