package backup

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

// Export writes every document, and returns how many there were. After an error the file has no
// footer, so Import refuses it.
//
// Records are read before the outbox. A notice that is committed meanwhile may therefore be sent
// twice after an import, but is not lost.
func Export(ctx context.Context, db store.Store, w io.Writer, now time.Time) (count int, _ error) {
	if err := CheckWhole(ctx, db); err != nil {
		return 0, err
	}
	lines := jsontext.NewEncoder(w, codec)
	if err := json.MarshalEncode(lines, header{layout, now.UTC()}); err != nil {
		return 0, err
	}
	for _, kind := range docs.Kinds {
		for page, err := range store.Pages(ctx, db, store.Query{Kind: kind, Limit: docs.PageSize}) {
			if err != nil {
				return count, err
			}
			for _, doc := range page {
				// A newer release may also have collections that this one would leave out.
				if doc.Format > docs.Format {
					return count, fmt.Errorf("%s/%s: %w", doc.Kind, doc.ID, docs.ErrNewerFormat)
				}
				if err := json.MarshalEncode(lines, documentOf(doc)); err != nil {
					return count, err
				}
				count++
			}
		}
	}
	return count, json.MarshalEncode(lines, footer{&count})
}
