package rig

import (
	"fmt"
	"path"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/gcp/resource"
	"github.com/driftsentinel/drift-sentinel/internal/app"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/testkit/gcptest"
)

// UseLiveReads turns live reads on, against an API that shows what Cloud has under a name.
func (r *Rig) UseLiveReads() *gcptest.Resources {
	api := gcptest.StartResources(func(url string) string {
		if labels := r.Cloud[path.Base(url)]; labels != nil {
			return fmt.Sprintf(`{"labels": %s, "other": "not a label"}`, docs.Encode(labels))
		}
		return ""
	})
	r.Cleanup(api.Close)
	r.Options.Resources, r.Options.LiveReads = resource.StandIn(api.URL), true
	r.UseCases = app.Wire(r.Options)
	return api
}
