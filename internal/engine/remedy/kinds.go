package remedy

import (
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// kind is what is known of one asset type. page and gcloud may use the placeholders of name.
type kind struct {
	assetType string
	name      string
	page      string // under the console's root
	// gcloud is a command with the flags --update-FIELD and --remove-FIELD for each field in edits.
	gcloud string
	edits  []label.Field
	// oneFlag is a field whose two flags cannot be given together.
	oneFlag label.Field
}

var (
	labels               = []label.Field{label.FieldLabels}
	labelsAndAnnotations = []label.Field{label.FieldLabels, label.FieldAnnotations}
)

// Some commands have --update-labels and are left out, because they change more than the one key:
// "container clusters update" replaces the whole map, "run services update" and "run jobs update"
// overwrite the template's labels with the resource's, and "functions deploy" deploys.
var kinds = []kind{
	{
		assetType: "artifactregistry.googleapis.com/Repository",
		name:      "//artifactregistry.googleapis.com/projects/{project}/locations/{location}/repositories/{name}",
		gcloud:    "artifacts repositories update {name} --location={location} --project={project}",
		edits:     labels,
	},
	{
		assetType: "bigquery.googleapis.com/Dataset",
		name:      "//bigquery.googleapis.com/projects/{project}/datasets/{name}",
		page:      "bigquery?p={project}&d={name}&page=dataset",
	},
	{
		assetType: "bigquery.googleapis.com/Table",
		name:      "//bigquery.googleapis.com/projects/{project}/datasets/{dataset}/tables/{name}",
		page:      "bigquery?p={project}&d={dataset}&t={name}&page=table",
	},
	{
		assetType: "bigtableadmin.googleapis.com/Instance",
		name:      "//bigtable.googleapis.com/projects/{project}/instances/{name}",
		page:      "bigtable/instances/{name}/overview",
	},
	{
		assetType: "cloudfunctions.googleapis.com/CloudFunction",
		name:      "//cloudfunctions.googleapis.com/projects/{project}/locations/{location}/functions/{name}",
		page:      "functions/details/{location}/{name}",
	},
	{
		assetType: "cloudfunctions.googleapis.com/Function",
		name:      "//cloudfunctions.googleapis.com/projects/{project}/locations/{location}/functions/{name}",
		page:      "functions/details/{location}/{name}",
	},
	{
		assetType: "cloudkms.googleapis.com/CryptoKey",
		name:      "//cloudkms.googleapis.com/projects/{project}/locations/{location}/keyRings/{ring}/cryptoKeys/{name}",
		page:      "security/kms/key/manage/{location}/{ring}/{name}",
		gcloud:    "kms keys update {name} --keyring={ring} --location={location} --project={project}",
		edits:     labels,
	},
	{
		assetType: "cloudresourcemanager.googleapis.com/Project",
		name:      "//cloudresourcemanager.googleapis.com/projects/{project}",
		page:      "iam-admin/labels",
	},
	{
		assetType: "composer.googleapis.com/Environment",
		name:      "//composer.googleapis.com/projects/{project}/locations/{location}/environments/{name}",
		page:      "composer/environments/detail/{location}/{name}",
		gcloud:    "composer environments update {name} --location={location} --project={project}",
		edits:     labels,
	},
	{
		assetType: "compute.googleapis.com/Disk",
		name:      "//compute.googleapis.com/projects/{project}/zones/{zone}/disks/{name}",
		page:      "compute/disksDetail/zones/{zone}/disks/{name}",
		gcloud:    "compute disks update {name} --zone={zone} --project={project}",
		edits:     labels,
	},
	{
		assetType: "compute.googleapis.com/Image",
		name:      "//compute.googleapis.com/projects/{project}/global/images/{name}",
		page:      "compute/imagesDetail/projects/{project}/global/images/{name}",
		gcloud:    "compute images update {name} --project={project}",
		edits:     labels,
	},
	{
		assetType: "compute.googleapis.com/Instance",
		name:      "//compute.googleapis.com/projects/{project}/zones/{zone}/instances/{name}",
		page:      "compute/instancesDetail/zones/{zone}/instances/{name}",
		gcloud:    "compute instances update {name} --zone={zone} --project={project}",
		edits:     labels,
	},
	{
		assetType: "compute.googleapis.com/RegionDisk",
		name:      "//compute.googleapis.com/projects/{project}/regions/{region}/disks/{name}",
		page:      "compute/disksDetail/regions/{region}/disks/{name}",
		gcloud:    "compute disks update {name} --region={region} --project={project}",
		edits:     labels,
	},
	{
		assetType: "compute.googleapis.com/Snapshot",
		name:      "//compute.googleapis.com/projects/{project}/global/snapshots/{name}",
		page:      "compute/snapshotsDetail/projects/{project}/global/snapshots/{name}",
		gcloud:    "compute snapshots update {name} --project={project}",
		edits:     labels,
	},
	{
		assetType: "container.googleapis.com/Cluster",
		name:      "//container.googleapis.com/projects/{project}/locations/{location}/clusters/{name}",
		page:      "kubernetes/clusters/details/{location}/{name}/details",
	},
	{
		assetType: "dataproc.googleapis.com/Cluster",
		name:      "//dataproc.googleapis.com/projects/{project}/regions/{region}/clusters/{name}",
		page:      "dataproc/clusters/{name}?region={region}",
		gcloud:    "dataproc clusters update {name} --region={region} --project={project}",
		edits:     labels,
	},
	{
		assetType: "file.googleapis.com/Instance",
		name:      "//file.googleapis.com/projects/{project}/locations/{location}/instances/{name}",
		page:      "filestore/instances/locations/{location}/id/{name}",
		gcloud:    "filestore instances update {name} --location={location} --project={project}",
		edits:     labels,
	},
	{
		assetType: "pubsub.googleapis.com/Subscription",
		name:      "//pubsub.googleapis.com/projects/{project}/subscriptions/{name}",
		page:      "cloudpubsub/subscription/detail/{name}",
		gcloud:    "pubsub subscriptions update {name} --project={project}",
		edits:     labels,
	},
	{
		assetType: "pubsub.googleapis.com/Topic",
		name:      "//pubsub.googleapis.com/projects/{project}/topics/{name}",
		page:      "cloudpubsub/topic/detail/{name}",
		gcloud:    "pubsub topics update {name} --project={project}",
		edits:     labels,
	},
	{
		assetType: "redis.googleapis.com/Instance",
		name:      "//redis.googleapis.com/projects/{project}/locations/{location}/instances/{name}",
		page:      "memorystore/redis/locations/{location}/instances/{name}/details",
		gcloud:    "redis instances update {name} --region={location} --project={project}",
		edits:     labels,
	},
	{
		assetType: "run.googleapis.com/Job",
		name:      "//run.googleapis.com/projects/{project}/locations/{location}/jobs/{name}",
		page:      "run/jobs/details/{location}/{name}",
	},
	{
		assetType: "run.googleapis.com/Service",
		name:      "//run.googleapis.com/projects/{project}/locations/{location}/services/{name}",
		page:      "run/detail/{location}/{name}",
	},
	{
		assetType: "secretmanager.googleapis.com/Secret",
		name:      "//secretmanager.googleapis.com/projects/{project}/secrets/{name}",
		page:      "security/secret-manager/secret/{name}",
		gcloud:    "secrets update projects/{project}/secrets/{name}",
		edits:     labelsAndAnnotations,
		oneFlag:   label.FieldAnnotations,
	},
	{
		assetType: "spanner.googleapis.com/Instance",
		name:      "//spanner.googleapis.com/projects/{project}/instances/{name}",
		page:      "spanner/instances/{name}/details",
	},
	{
		assetType: "sqladmin.googleapis.com/Instance",
		name:      "//cloudsql.googleapis.com/projects/{project}/instances/{name}",
		page:      "sql/instances/{name}/overview",
	},
	{
		assetType: "storage.googleapis.com/Bucket",
		name:      "//storage.googleapis.com/{name}",
		page:      "storage/browser/{name};tab=configuration",
		gcloud:    "storage buckets update gs://{name}",
		edits:     labels,
	},
}
