package terraformtest

import (
	"encoding/json"
	"maps"
	"time"
)

// Change is a bucket's creation, its deletion, or a change of its labels.
type Change struct {
	Bucket string
	Time   time.Time
	// Before and After are its labels. Each is nil only if there was no bucket then.
	Before, After map[string]string
}

func (c Change) changesAsset() bool {
	return (c.Before == nil) != (c.After == nil) || !maps.Equal(c.Before, c.After)
}

// Resource is the bucket's name in Cloud Asset Inventory.
func (c Change) Resource() string { return "//storage.googleapis.com/" + c.Bucket }

// Message returns what a Cloud Asset feed would publish about the change.
func (c Change) Message() []byte {
	when := c.Time.UTC().Format(time.RFC3339Nano)
	message := object{"asset": c.asset(c.After, when), "window": object{"startTime": when}, "priorAssetState": "DOES_NOT_EXIST"}
	if c.Before != nil {
		message["priorAsset"], message["priorAssetState"] = c.asset(c.Before, when), "PRESENT"
	}
	if c.After == nil {
		message["deleted"] = true
	}
	text, _ := json.Marshal(message) // maps of strings cannot fail
	return text
}

func (c Change) asset(labels map[string]string, when string) object {
	resource := object{"parent": "//cloudresourcemanager.googleapis.com/projects/" + ProjectNumber}
	if labels != nil {
		data := object{"name": c.Bucket, "location": "US"}
		resource["data"] = data
		if len(labels) > 0 {
			data["labels"] = labels
		}
	}
	return object{
		"name": c.Resource(), "assetType": "storage.googleapis.com/Bucket", "resource": resource,
		"ancestors": []string{"projects/" + ProjectNumber, "organizations/99"}, "updateTime": when,
	}
}
