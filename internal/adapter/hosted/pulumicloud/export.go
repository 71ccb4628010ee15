package pulumicloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/pulumi"
	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

const (
	// maxExport bounds a state, which is held in memory while its label maps are decrypted.
	maxExport = 128 << 20
	// batchSize is how many secrets one request decrypts.
	batchSize = 500
)

// Open downloads a state, with its secret label maps decrypted and every other secret left as it is.
func (s Source) Open(ctx context.Context, at statefile.Location, state statefile.Object) (io.ReadCloser, error) {
	path, err := pathOf(at)
	if err != nil {
		return nil, err
	}
	body, err := s.client.Download(ctx, fmt.Sprint(path, "/export/", state.Generation))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	export, err := io.ReadAll(io.LimitReader(body, maxExport+1))
	if err != nil {
		return nil, fmt.Errorf("downloading the state: %w", err)
	} else if len(export) > maxExport {
		return nil, fmt.Errorf(`%w: the state is over %d MiB; sync the output of "pulumi stack export --show-secrets" instead`, statefile.ErrRefused, maxExport>>20)
	}
	export, err = pulumi.DecryptLabels(export, func(ciphertexts []string) (map[string][]byte, error) { return s.decrypt(ctx, path, ciphertexts) })
	return io.NopCloser(bytes.NewReader(export)), err
}

func (s Source) decrypt(ctx context.Context, path string, ciphertexts []string) (map[string][]byte, error) {
	plaintexts := map[string][]byte{}
	for batch := range slices.Chunk(ciphertexts, batchSize) {
		var answer struct {
			Plaintexts map[string][]byte `json:"plaintexts"`
		}
		err := s.client.Post(ctx, path+"/batch-decrypt", map[string][]string{"ciphertexts": batch}, &answer)
		if errors.Is(err, statefile.ErrGone) || errors.Is(err, statefile.ErrRefused) {
			return nil, fmt.Errorf("%w: the token in PULUMI_ACCESS_TOKEN needs to decrypt the stack's label maps", statefile.ErrRefused)
		} else if err != nil {
			return nil, err
		}
		maps.Copy(plaintexts, answer.Plaintexts)
	}
	return plaintexts, nil
}
