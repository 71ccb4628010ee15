// Package sqlite keeps documents in one SQLite file, which several processes may share.
package sqlite

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/driftsentinel/drift-sentinel/internal/store/docs"
)

//go:embed schema.sql
var schema string

const (
	schemaVersion = 1
	busyTimeout   = 20 * time.Second
	// secure_delete overwrites what is replaced, so a value that turns out to be sensitive leaves
	// the file as well as the record.
	settings = "?_txlock=immediate&_pragma=busy_timeout(20000)&_pragma=synchronous(full)&_pragma=secure_delete(on)"
	// A commit of many records changes pages all over the file. The writer keeps 16 MiB of them,
	// and lets the log grow to 32 MiB, so that a page is copied to the file once for many commits.
	writerSettings = "&_pragma=cache_size(-16384)&_pragma=wal_autocheckpoint(8192)"
	// A reader loses its cache at every commit, so it maps the start of the file and lets the system
	// cache it. What is mapped counts as the process's memory.
	readerSettings = "&_pragma=mmap_size(16777216)"
)

// Store implements store.Store.
type Store struct {
	// The writer has one connection, so that this process's commits queue here instead of polling
	// the file's lock.
	reader, writer *sql.DB
	path           string
	statements
}

// Open opens the file, and makes it and its directory if they do not exist.
func Open(ctx context.Context, path string) (*Store, error) {
	s := &Store{path: path}
	if err := s.open(ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("opening the store %s: %w", path, err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) (err error) {
	if info, err := os.Stat(s.path); err == nil && info.IsDir() {
		return errors.New("it is a directory; name a file in it")
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o750); err != nil {
		return err
	}
	escaped := strings.NewReplacer("%", "%25", "?", "%3f", "#", "%23").Replace(filepath.ToSlash(filepath.Clean(s.path)))
	s.writer, err = sql.Open("sqlite", "file:"+escaped+settings+writerSettings)
	if err != nil {
		return err
	}
	s.reader, err = sql.Open("sqlite", "file:"+escaped+settings+readerSettings)
	if err != nil {
		return err
	}
	s.writer.SetMaxOpenConns(1)
	s.reader.SetMaxOpenConns(4)
	s.reader.SetMaxIdleConns(4)

	// Changing the journal mode does not wait for a lock, so two first opens can collide.
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(10 * time.Millisecond) {
		err = s.create(ctx)
		if code(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			break
		}
	}
	if code(err) == sqlite3.SQLITE_NOTADB {
		return errNotOurs
	} else if err != nil {
		return err
	}
	return s.prepare(ctx)
}

var errNotOurs = errors.New("it is not a Drift Sentinel store; name another file")

// create gives an empty file its schema, and refuses one that is anything else.
func (s *Store) create(ctx context.Context) error {
	const inspect = "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version"
	var version, tables int
	switch err := s.writer.QueryRowContext(ctx, inspect).Scan(&version, &tables); {
	case err != nil:
		return err
	case version > schemaVersion:
		return docs.ErrNewerFormat
	case version == schemaVersion:
		return nil
	case tables > 0:
		return errNotOurs
	}
	if _, err := s.writer.ExecContext(ctx, "PRAGMA journal_mode = wal"); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, inspect).Scan(&version, &tables); err != nil || version != 0 {
			return err
		}
		_, err := tx.ExecContext(ctx, schema)
		return err
	})
}

func (s *Store) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback() // the first error is the one to report
		return err
	}
	return tx.Commit()
}

// code returns SQLite's primary result code for an error, or zero.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// Close implements store.Store.
func (s *Store) Close() (err error) {
	for _, db := range []*sql.DB{s.reader, s.writer} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}
