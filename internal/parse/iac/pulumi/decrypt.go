package pulumi

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
)

// secret is the "ciphertext" member of a secret, and its place in an export.
type secret struct {
	ciphertext string
	start, end int64
}

// DecryptLabels returns an export in which the secrets of Google resources' label maps have their
// plaintexts. It asks decrypt for no other secret, and for none unless Pulumi Cloud has the key.
func DecryptLabels(export []byte, decrypt func(ciphertexts []string) (map[string][]byte, error)) ([]byte, error) {
	secrets, distinct := labelSecrets(export), map[string]bool{}
	if len(secrets) == 0 {
		return export, nil
	}
	for _, s := range secrets {
		distinct[s.ciphertext] = true
	}
	plaintexts, err := decrypt(slices.Sorted(maps.Keys(distinct)))
	if err != nil {
		return nil, err
	}
	opened, copied := make([]byte, 0, len(export)), int64(0)
	for _, s := range secrets {
		plaintext, found := plaintexts[s.ciphertext]
		if member, err := jsontext.AppendQuote([]byte(`"plaintext":`), plaintext); found && err == nil {
			opened, copied = append(append(opened, export[copied:s.start]...), member...), s.end
		}
	}
	return append(opened, export[copied:]...), nil
}

// labelSecrets returns them in order. It stops at damage, which the reader then reports.
func labelSecrets(export []byte) (secrets []secret) {
	const ciphertext = `"ciphertext"`
	d := jsontext.NewDecoder(bytes.NewBuffer(export), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var keyHolder string
	types, resourceOf := map[string]string{}, map[secret]string{} // a resource goes by its index
	for {
		token, err := d.ReadToken()
		if err != nil {
			break
		}
		kind, members := d.StackIndex(d.StackDepth())
		isName := kind == '{' && members%2 == 1
		if !isName || d.PeekKind() != '"' {
			continue
		}
		name, start := token.String(), d.InputOffset()-int64(len(ciphertext))
		if name != "type" && name != "ciphertext" {
			continue
		}
		path := slices.Collect(d.StackPointer().Tokens())
		token, err = d.ReadToken()
		if err != nil {
			break
		}
		inResource := len(path) >= 4 && path[0] == "deployment" && path[1] == "resources"
		isResourceType := inResource && len(path) == 4 && name == "type"
		isLabelSecret := inResource && name == "ciphertext" && slices.ContainsFunc(path[4:], isLabelProperty)
		switch {
		case slices.Equal(path, []string{"deployment", "secrets_providers", "type"}):
			keyHolder = token.String()
		case isResourceType:
			types[path[2]] = token.String()
		case isLabelSecret:
			s := secret{token.String(), start, d.InputOffset()}
			secrets, resourceOf[s] = append(secrets, s), path[2]
		}
	}
	return slices.DeleteFunc(secrets, func(s secret) bool { return keyHolder != "service" || !hasWatchedLabels(types[resourceOf[s]]) })
}

func isLabelProperty(name string) bool {
	return declare.IsLabelOrTagMap(name) || slices.Contains([]string{"pulumiLabels", "effectiveLabels", "effectiveAnnotations"}, name)
}

// hasWatchedLabels leaves out Kubernetes' objects, whose annotations can hold a copy of the whole object.
func hasWatchedLabels(token string) bool {
	return token == providerPrefix+"gcp" || strings.HasPrefix(token, "gcp:")
}
