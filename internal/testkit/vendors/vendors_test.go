// Package vendors_test checks the stand-ins for the hosted services with the vendors' own clients and types.
package vendors_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/driftsentinel/drift-sentinel/internal/testkit/hostedtest"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func now() time.Time { return noon }

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: %v, want %v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestGoTFEReadsTheHCPStandIn(t *testing.T) {
	server, ctx := hostedtest.NewHCP(t, now), t.Context()
	server.Start("app", hostedtest.Targeted).Finish("first")
	server.Start("app", hostedtest.Refresh).Finish("second")
	server.Start("app", hostedtest.Apply)
	server.Start("other", hostedtest.Apply).Finish("")
	// Go itself would send the token on to another port of the same host.
	httpClient := &http.Client{CheckRedirect: func(r *http.Request, _ []*http.Request) error { r.Header.Del("Authorization"); return nil }}
	client := must(tfe.NewClient(&tfe.Config{Address: server.URL, Token: hostedtest.Token, HTTPClient: httpClient}))

	list := must(client.Workspaces.List(ctx, hostedtest.Organization, &tfe.WorkspaceListOptions{ListOptions: tfe.ListOptions{PageSize: 1}}))
	same(t, "the first page", []any{len(list.Items), list.Items[0].Name, list.NextPage}, []any{1, "app", 2})
	finished := must(client.Workspaces.List(ctx, hostedtest.Organization, &tfe.WorkspaceListOptions{CurrentRunStatus: string(tfe.RunPlannedAndFinished)}))
	named := must(client.Workspaces.List(ctx, hostedtest.Organization, &tfe.WorkspaceListOptions{WildcardName: "other"}))
	same(t, "filtered lists", []any{len(finished.Items), finished.Items[0].Name, len(named.Items)}, []any{1, "other", 1})

	w := must(client.Workspaces.ReadByIDWithOptions(ctx, list.Items[0].ID, &tfe.WorkspaceReadOptions{Include: []tfe.WSIncludeOpt{tfe.WSCurrentRun}}))
	same(t, "the workspace", []any{w.Locked, w.ExecutionMode, w.Organization.Name, w.LockedBy.Run.ID}, []any{true, "remote", hostedtest.Organization, w.CurrentRun.ID})
	same(t, "its run", []any{w.CurrentRun.Status, w.CurrentRun.StatusTimestamps.ApplyingAt}, []any{tfe.RunApplying, noon})

	versions := must(client.StateVersions.List(ctx, &tfe.StateVersionListOptions{Organization: hostedtest.Organization, Workspace: "app"})).Items
	current := must(client.StateVersions.Read(ctx, w.CurrentStateVersion.ID))
	same(t, "the current version", []any{versions[0].ID, current.Status, current.CreatedAt}, []any{current.ID, tfe.StateVersionFinalized, noon})
	same(t, "its state", string(must(client.StateVersions.Download(ctx, current.DownloadURL))), "second")
	refresh, targeted := must(client.Runs.Read(ctx, versions[0].Run.ID)), must(client.Runs.Read(ctx, versions[1].Run.ID))
	same(t, "the refresh", []any{refresh.Status, refresh.RefreshOnly, refresh.StatusTimestamps.AppliedAt}, []any{tfe.RunApplied, true, noon})
	same(t, "the targeted run", []any{len(targeted.TargetAddrs), targeted.Plan.ID}, []any{1, "plan-0"})

	_, err := client.Workspaces.ReadByID(ctx, "ws-none")
	same(t, "a missing workspace", err, tfe.ErrResourceNotFound)
}

// callPulumi decodes an answer into one of Pulumi's types, which must have each of its fields.
func callPulumi[T any](t *testing.T, server *hostedtest.Server, path string, request any) (answer T) {
	t.Helper()
	method := http.MethodGet
	if request != nil {
		method = http.MethodPost
	}
	r := must(http.NewRequestWithContext(t.Context(), method, server.URL+path, bytes.NewReader(must(json.Marshal(request)))))
	r.Header.Set("Authorization", "token "+hostedtest.Token)
	response := must(http.DefaultClient.Do(r)) //nolint:bodyclose // it is closed below; the linter cannot see through must
	defer response.Body.Close()
	decoder := json.NewDecoder(response.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&answer); err != nil {
		t.Fatalf("%s: %s: %v", path, response.Status, err)
	}
	return answer
}

func TestPulumisTypesReadThePulumiStandIn(t *testing.T) {
	server := hostedtest.NewPulumi(t, now)
	for i := range 101 {
		server.Start(fmt.Sprint("shop/s", i), hostedtest.Apply).Finish(`{"version": 3, "deployment": {}}`)
	}
	server.Start("shop/s0", hostedtest.Refresh)
	const stack = "/api/stacks/acme/shop/s0"

	list := callPulumi[apitype.ListStacksResponse](t, server, "/api/user/stacks?organization=acme", nil)
	rest := callPulumi[apitype.ListStacksResponse](t, server, "/api/user/stacks?organization=acme&continuationToken="+*list.ContinuationToken, nil)
	same(t, "the last page", []any{len(rest.Stacks), rest.Stacks[0].StackName, *rest.Stacks[0].LastUpdate, rest.ContinuationToken == nil}, []any{1, "s100", noon.Unix(), true})

	same(t, "the time of a running update", *list.Stacks[0].LastUpdate, 0)

	st := callPulumi[apitype.Stack](t, server, stack, nil)
	same(t, "the stack", []any{st.Version, st.CurrentOperation.Kind, st.CurrentOperation.Started}, []any{2, apitype.RefreshUpdate, noon.Unix()})
	updates := callPulumi[apitype.GetHistoryResponse](t, server, stack+"/updates?pageSize=5&page=1", nil).Updates
	same(t, "its updates", []any{updates[0].Result, updates[1].Result, updates[1].Kind, updates[1].Version}, []any{apitype.InProgressResult, apitype.SucceededResult, apitype.UpdateUpdate, 1})
	same(t, "its export", callPulumi[apitype.ExportStackResponse](t, server, stack+"/export/1", nil).Version, 3)

	var secret apitype.SecretV1
	if err := json.Unmarshal(hostedtest.Secret("value"), &secret); err != nil {
		t.Fatal(err)
	}
	request := apitype.BatchDecryptRequest{Ciphertexts: [][]byte{must(base64.StdEncoding.DecodeString(secret.Ciphertext))}}
	same(t, "the plaintext", string(callPulumi[apitype.BatchDecryptResponse](t, server, stack+"/batch-decrypt", request).Plaintexts[secret.Ciphertext]), `"value"`)
}
