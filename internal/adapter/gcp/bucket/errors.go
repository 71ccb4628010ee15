package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/api/googleapi"

	"github.com/driftsentinel/drift-sentinel/internal/parse/statefile"
)

// classify marks the answers that trying again will not change, and adds the fix.
func classify(err error) error {
	answer, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return err
	}
	var fix string
	switch answer.Code {
	case http.StatusNotFound:
		return statefile.ErrGone
	case http.StatusUnauthorized:
		fix = `sign in with "gcloud auth application-default login", or run as a service account`
	case http.StatusForbidden:
		fix = "grant roles/storage.objectViewer on the bucket"
	case http.StatusBadRequest:
		fix = "check the names of the bucket and the object"
		if needsCustomerKey(answer) {
			fix = `the object needs a customer-supplied key, so pipe the state in instead, as in ` +
				`"terraform state pull | drift-sentinel sync --stack NAME -"`
		}
	default:
		return err
	}
	// A download's answer is plain text, not JSON.
	reason := cmp.Or(answer.Message, strings.TrimSpace(answer.Body), http.StatusText(answer.Code))
	return fmt.Errorf("%w (%d: %.300s): %s", statefile.ErrRefused, answer.Code, reason, fix)
}

func needsCustomerKey(answer *googleapi.Error) bool {
	text := strings.ToLower(answer.Body)
	return strings.Contains(text, "customerencryptionkey") || strings.Contains(text, "customer-supplied")
}
