package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/driftsentinel/drift-sentinel/internal/store"
	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

type statements struct {
	get, all, tagged, due, behind      *sql.Stmt
	insert, update, set, remove, touch *sql.Stmt
}

func (s *Store) prepare(ctx context.Context) (err error) {
	const (
		columns = "SELECT d.id, version, format, due, expires, d.tags, body FROM "
		insert  = "INSERT INTO documents (kind, id, version, format, due, expires, tags, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO "
		assign  = " SET version = ?3, format = ?4, due = ?5, expires = ?6, tags = ?7, body = ?8"
		named   = " WHERE kind = ?1 AND id = ?2"
		// A commit may have come since the index was brought up to date.
		stillTagged = "EXISTS (SELECT 1 FROM json_each(d.tags) WHERE value = ?4)"
	)
	prepare := func(db *sql.DB, text string) (stmt *sql.Stmt) {
		if err == nil {
			stmt, err = db.PrepareContext(ctx, text)
		}
		return stmt
	}
	s.statements = statements{
		get:    prepare(s.reader, columns+"documents d"+named),
		all:    prepare(s.reader, columns+"documents d WHERE kind = ?1 AND id > ?2 ORDER BY id LIMIT ?3"),
		tagged: prepare(s.reader, columns+"tags t CROSS JOIN documents d USING (kind, id) WHERE t.kind = ?1 AND t.id > ?2 AND tag = ?4 AND "+stillTagged+" ORDER BY t.id LIMIT ?3"),
		due:    prepare(s.reader, columns+"documents d WHERE kind = ?1 AND due <= ?4 AND (due, id) > (?5, ?2) ORDER BY due, id LIMIT ?3"),
		behind: prepare(s.reader, anyTagChanges),
		insert: prepare(s.writer, insert+"NOTHING"),
		set:    prepare(s.writer, insert+"UPDATE"+assign),
		update: prepare(s.writer, "UPDATE documents"+assign+named+" AND version = ?9"),
		remove: prepare(s.writer, "DELETE FROM documents"+named+" AND ?3 IN (0, version)"),
		touch:  prepare(s.writer, "UPDATE documents SET format = format"+named),
	}
	return err
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, refs ...store.Ref) ([]store.Doc, error) {
	docs := make([]store.Doc, len(refs))
	for i, ref := range refs {
		found, err := s.query(ctx, s.get, store.Query{Kind: ref.Kind, Limit: 1}, ref.ID)
		if err != nil {
			return nil, err
		}
		docs[i].Ref = ref
		if len(found) > 0 {
			docs[i] = found[0]
		}
	}
	return docs, nil
}

// Find implements store.Store.
func (s *Store) Find(ctx context.Context, q store.Query) ([]store.Doc, error) {
	switch {
	case !q.DueBy.IsZero():
		return s.query(ctx, s.due, q, q.After.ID, q.Limit, q.DueBy.UnixMicro(), q.After.Due.UnixMicro())
	case q.Tag != "":
		return s.findTagged(ctx, q, q.Tag)
	case len(q.AnyTag) > 0:
		return s.findTagged(ctx, q, q.AnyTag...)
	}
	return s.query(ctx, s.all, q, q.After.ID, q.Limit)
}

func (s *Store) findTagged(ctx context.Context, q store.Query, tags ...string) (all []store.Doc, _ error) {
	if err := s.indexTags(ctx); err != nil {
		return nil, err
	}
	for _, tag := range tags {
		found, err := s.query(ctx, s.tagged, q, q.After.ID, q.Limit, tag)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b store.Doc) int { return strings.Compare(a.ID, b.ID) })
	all = slices.CompactFunc(all, func(a, b store.Doc) bool { return a.ID == b.ID })
	return store.PageOf(q, all).Docs, nil
}

func (s *Store) query(ctx context.Context, stmt *sql.Stmt, q store.Query, args ...any) (_ []store.Doc, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("reading the store %s: %w", s.path, err)
		}
	}()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A read is short, and watching the context would cost a goroutine for each.
	rows, err := stmt.QueryContext(context.WithoutCancel(ctx), append([]any{string(q.Kind)}, args...)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	page := store.Page{Query: q}
	for !page.IsFull() && rows.Next() {
		d := store.Doc{Ref: store.Ref{Kind: q.Kind}}
		var due, expires sql.NullInt64
		var tags []byte
		if err := rows.Scan(&d.ID, &d.Version, &d.Format, &due, &expires, &tags, &d.Body); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(tags, &d.Tags); err != nil {
			d.Body = nil // so it reads as damaged, and the rest of the page is not lost
		}
		d.Due, d.Expires = fromMicros(due), fromMicros(expires)
		page.Add(d)
	}
	return page.Docs, rows.Err()
}

// Commit implements store.Store.
func (s *Store) Commit(ctx context.Context, writes ...store.Write) error {
	if err := store.CheckSizes(writes); err != nil || len(writes) == 0 {
		return err
	}
	err := s.transact(ctx, func(tx *sql.Tx) error {
		bound := map[*sql.Stmt]*sql.Stmt{}
		for _, w := range writes {
			stmt, args := s.statement(w)
			if bound[stmt] == nil {
				bound[stmt] = tx.StmtContext(ctx, stmt)
			}
			result, err := bound[stmt].ExecContext(context.WithoutCancel(ctx), args...)
			if err != nil {
				return err
			}
			conditional := w.Op != store.Delete || w.Version != 0
			if n, err := result.RowsAffected(); err != nil {
				return err
			} else if n == 0 && conditional {
				return store.ErrConflict
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, store.ErrConflict) {
		return fmt.Errorf("writing the store %s: %w", s.path, err)
	}
	return err
}

func (s *Store) statement(w store.Write) (*sql.Stmt, []any) {
	switch w.Op {
	case store.Delete:
		return s.remove, []any{string(w.Kind), w.ID, int64(w.Version)}
	case store.Require:
		return s.touch, []any{string(w.Kind), w.ID}
	}
	// A random version, unlike a count, does not repeat when a document is deleted and made again.
	version := 1 + rand.Int64N(math.MaxInt64-1)
	args := []any{string(w.Kind), w.ID, version, w.Format, micros(w.Due), micros(w.Expires), string(docs.Encode(w.Tags)), w.Body}
	switch {
	case w.Op == store.Set:
		return s.set, args
	case w.Version == 0:
		return s.insert, args
	}
	return s.update, append(args, int64(w.Version))
}

// Sweep implements store.Store. It also empties the log, where replaced values would otherwise stay
// for as long as a server keeps the store open.
func (s *Store) Sweep(ctx context.Context, now time.Time) error {
	const sweep = "DELETE FROM documents WHERE expires <= ? AND format <= ?; PRAGMA wal_checkpoint(TRUNCATE)"
	if _, err := s.writer.ExecContext(ctx, sweep, now.UnixMicro(), docs.Format); err != nil {
		return fmt.Errorf("sweeping the store %s: %w", s.path, err)
	}
	return nil
}

func micros(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}

func fromMicros(n sql.NullInt64) time.Time {
	if !n.Valid {
		return time.Time{}
	}
	return time.UnixMicro(n.Int64).UTC()
}
