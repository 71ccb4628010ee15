// Package projectids stores the link between each project's number and its ID.
package projectids

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/feed"
	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
	"github.com/driftsentinel/drift-sentinel/internal/support/clock"
)

const (
	// askAgainAfter is how long to wait before asking again for a project that Resource Manager denied.
	askAgainAfter = 10 * time.Minute
	// secondMoveAfter is when a new link's records are moved again. It outlasts any writer that
	// looked for the link just before it was made.
	secondMoveAfter = time.Minute
)

// Resolver asks Google for a project's ID and number.
type Resolver interface {
	Lookup(ctx context.Context, idOrNumber string) (ownership.ProjectAlias, error)
}

// Store reads and writes links. A link never changes, so each is read once.
type Store struct {
	db       *docs.DB
	resolver Resolver // nil if this process has none
	clock    clock.Clock
	log      *slog.Logger
	ids      sync.Map // by number
	denied   sync.Map // by number, when to ask the resolver again
}

// New returns a Store. The resolver may be nil.
func New(db *docs.DB, resolver Resolver, c clock.Clock, log *slog.Logger) *Store {
	return &Store{db: db, resolver: resolver, clock: c, log: log}
}

// Ref returns the document of a project number's link.
func Ref(number string) store.Ref { return docs.Ref(docs.Projects, number) }

// Cached returns the ID of a number if this process has read or made its link, and else "".
func (s *Store) Cached(number string) string {
	id, _ := s.ids.Load(number)
	text, _ := id.(string)
	return text
}

// Decode returns the ID in a link's document, or "" if the document does not exist.
func (s *Store) Decode(ctx context.Context, doc store.Doc) (string, error) {
	var alias ownership.ProjectAlias
	if err := docs.DecodeOrReset(ctx, s.db, doc, &alias); err != nil || alias.ID == "" {
		return "", err
	}
	s.ids.Store(alias.Number, alias.ID)
	return alias.ID, nil
}

// CacheAll reads every link.
func (s *Store) CacheAll(ctx context.Context) error {
	return docs.Visit(ctx, s.db, store.Query{Kind: docs.Projects}, func(_ store.Doc, alias *ownership.ProjectAlias) error {
		s.ids.Store(alias.Number, alias.ID)
		return nil
	})
}

// Number returns the stored number of a project's ID, or "".
func (s *Store) Number(ctx context.Context, id string) (number string, err error) {
	err = docs.Visit(ctx, s.db, store.Query{Kind: docs.Projects, Tag: docs.Tag("id", id)}, func(_ store.Doc, alias *ownership.ProjectAlias) error {
		number = alias.Number
		return nil
	})
	return number, err
}

// Resolve asks the resolver. The alias is zero if there is no resolver, or if it denies the request.
func (s *Store) Resolve(ctx context.Context, idOrNumber string) (none ownership.ProjectAlias, _ error) {
	until, _ := s.denied.Load(idOrNumber)
	if askAgain, _ := until.(time.Time); s.resolver == nil || s.clock.Now().Before(askAgain) {
		return none, nil
	}
	alias, err := s.resolver.Lookup(ctx, idOrNumber)
	if !errors.Is(err, feed.ErrDenied) {
		return alias, err
	}
	if catalog.IsProjectNumber(idOrNumber) {
		s.log.WarnContext(ctx, "cannot link a project number to its ID", "project", idOrNumber, "cause", err)
		s.denied.Store(idOrNumber, s.clock.Now().Add(askAgainAfter))
	}
	return none, nil
}

// Link stores a link, unless its number has one. It returns the stored link if records may still be
// kept under the number, and else nil.
func (s *Store) Link(ctx context.Context, alias ownership.ProjectAlias) (unmoved *ownership.ProjectAlias, _ error) {
	wellFormed := catalog.IsProjectNumber(alias.Number) && alias.ID != "" && !catalog.IsProjectNumber(alias.ID)
	if !wellFormed || s.Cached(alias.Number) != "" {
		return nil, nil
	}
	var stored ownership.ProjectAlias
	doc, err := docs.LoadOrReset(ctx, s.db, Ref(alias.Number), &stored)
	if err != nil {
		return nil, err
	}
	alias = cmp.Or(stored, alias)
	if stored.ID == "" {
		doc.Due = s.clock.Now().Add(secondMoveAfter)
		if err := s.db.Commit(ctx, write(alias, doc.Due)); err != nil {
			return nil, err
		}
	}
	s.ids.Store(alias.Number, alias.ID)
	if doc.Due.IsZero() {
		return nil, nil
	}
	return &alias, nil
}

// FinishLinks calls move for each new link whose second move is due, and marks the link finished.
func (s *Store) FinishLinks(ctx context.Context, move func(context.Context, ownership.ProjectAlias) error) error {
	return docs.Visit(ctx, s.db, store.Query{Kind: docs.Projects, DueBy: s.clock.Now()}, func(_ store.Doc, alias *ownership.ProjectAlias) error {
		if err := move(ctx, *alias); err != nil {
			return err
		}
		return s.db.Commit(ctx, write(*alias, time.Time{}))
	})
}

func write(alias ownership.ProjectAlias, due time.Time) store.Write {
	return docs.Set(Ref(alias.Number), alias, store.Index{Due: due, Tags: []string{docs.Tag("id", alias.ID)}})
}
