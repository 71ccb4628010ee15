// Package hcp reads states and runs from HCP Terraform and Terraform Enterprise.
package hcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/adapter/hosted"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

const api = "/api/v2/"

var service = hosted.Service{
	Name: "HCP Terraform", AddressVariable: "TFE_ADDRESS", DefaultAddress: "https://app.terraform.io", TokenVariable: "TFE_TOKEN",
	AuthScheme: "Bearer", Accept: "application/vnd.api+json",
	PerSecond: 20, // of the 30 that one user may send
}

// Source implements stacksync.StateSource.
type Source struct{ client *hosted.Client }

// New returns a Source for the service that the environment names.
func New(getenv func(string) string, c clock.Clock) Source {
	return Source{hosted.New(service, getenv, c)}
}

// Open downloads a state version, or a plan without its sensitive values.
func (s Source) Open(ctx context.Context, _ statefile.Location, object statefile.Object) (io.ReadCloser, error) {
	if strings.HasPrefix(object.Name, "plan-") {
		return s.client.Download(ctx, api+"plans/"+url.PathEscape(object.Name)+"/json-output-redacted")
	}
	var version document[stateVersion]
	if err := s.get(ctx, "state-versions", object.Name, nil, &version); err != nil {
		return nil, refusedIfGone(err)
	}
	address := version.Data.Attributes.DownloadURL
	if address == "" {
		return nil, fmt.Errorf("%w: HCP Terraform offers no download of the state, as when it is encrypted with your own key", statefile.ErrRefused)
	}
	body, err := s.client.Download(ctx, address)
	return body, refusedIfGone(err)
}

// get reads one object by its ID.
func (s Source) get(ctx context.Context, collection, id string, query url.Values, answer any) error {
	if _, ok := hosted.Names(id, 1); !ok {
		return statefile.ErrGone
	}
	return s.client.Get(ctx, api+collection+"/"+id, query, answer)
}

// refusedIfGone is for what is known to exist, since the service answers a missing permission with 404.
func refusedIfGone(err error) error {
	if errors.Is(err, statefile.ErrGone) {
		return fmt.Errorf("%w: the token in TFE_TOKEN needs to read the workspace's runs and state versions", statefile.ErrRefused)
	}
	return err
}
