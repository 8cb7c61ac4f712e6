package main

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver, in pure Go

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// table upserts the results of each advance in one transaction. After a restart
// those since the checkpoint come again, which an upsert does not mind.
type table struct {
	db      *sql.DB
	pending []slicer.Result[string, figures]
}

func openTable(dir string) (*table, error) {
	db, err := sql.Open("sqlite", filepath.Join(dir, "views.db"))
	if err = errors.Join(err, os.MkdirAll(dir, 0o777)); err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // the one that has these settings
	_, err = db.Exec(`PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL;
		CREATE TABLE IF NOT EXISTS minutes (page TEXT, start TEXT, views INTEGER, slowest INTEGER, PRIMARY KEY (page, start))`)
	return &table{db: db}, err
}

func (t *table) add(r slicer.Result[string, figures]) error {
	t.pending = append(t.pending, r)
	return r.Err
}

func (t *table) commit(eventtime.Time) error {
	if len(t.pending) == 0 {
		return nil
	}
	tx, err := t.db.Begin()
	if err != nil {
		return err
	}
	for _, r := range t.pending {
		_, err := tx.Exec(`INSERT OR REPLACE INTO minutes VALUES (?, ?, ?, ?)`, r.Key, r.Start.String(), r.Value.Views, r.Value.Slowest)
		if err != nil {
			return errors.Join(err, tx.Rollback())
		}
	}
	if err = tx.Commit(); err == nil {
		t.pending = t.pending[:0]
	}
	return err
}
