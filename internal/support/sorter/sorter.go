// Package sorter puts in order more items than fit in memory.
package sorter

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	_ "modernc.org/sqlite" // the driver

	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
)

// Sorter is a temporary SQLite database, which moves
// to a file in TMPDIR once it outgrows a few megabytes, and is deleted however the process ends.
type Sorter[T any] struct {
	db     *sql.DB
	tx     *sql.Tx // a temporary database belongs to one connection
	insert *sql.Stmt
}

// Sort calls fill, which adds items, and then use, which visits them in order of key. Items with
// equal keys keep the order in which they were added.
func Sort[T any](fill func(*Sorter[T]) error, use func(stream.Each[T]) error) (err error) {
	s := &Sorter[T]{}
	s.db, err = sql.Open("sqlite", "")
	if err != nil {
		return sortError(err)
	}
	defer s.db.Close()
	s.tx, err = s.db.Begin()
	if err != nil {
		return sortError(err)
	}
	defer func() { _ = s.tx.Rollback() }()
	if _, err := s.tx.Exec("CREATE TABLE items (key BLOB, item BLOB); CREATE INDEX in_order ON items (key)"); err != nil {
		return sortError(err)
	}
	s.insert, err = s.tx.Prepare("INSERT INTO items VALUES (?, ?)")
	if err != nil {
		return sortError(err)
	}
	if err := fill(s); err != nil {
		return err
	}
	return use(s.each)
}

// Add adds an item under a key.
func (s *Sorter[T]) Add(key string, item T) error {
	encoded, err := json.Marshal(item, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = s.insert.Exec([]byte(key), encoded)
	}
	return sortError(err)
}

func (s *Sorter[T]) each(do func(T) error) error {
	rows, err := s.tx.Query("SELECT item FROM items ORDER BY key, rowid")
	if err != nil {
		return sortError(err)
	}
	defer rows.Close()
	for rows.Next() {
		var encoded []byte
		var item T
		if err := errors.Join(rows.Scan(&encoded), json.Unmarshal(encoded, &item)); err != nil {
			return sortError(err)
		}
		if err := do(item); err != nil {
			return err
		}
	}
	return sortError(rows.Err())
}

func sortError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sorting in a temporary file: %w; set TMPDIR to a folder with room for the output", err)
}
