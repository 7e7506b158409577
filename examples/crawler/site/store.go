package site

import (
	"context"
	"database/sql"

	_ "modernc.org/sqlite" // the driver
)

// A page without a result has been found, but not visited.
const schema = `
	CREATE TABLE IF NOT EXISTS pages (url text PRIMARY KEY, result text);
	CREATE TABLE IF NOT EXISTS links (source text, target text, PRIMARY KEY (source, target))`

const addPage = `INSERT INTO pages (url) VALUES ($1) ON CONFLICT DO NOTHING`

// Open returns the database in a file. It does no I/O.
func Open(file string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", file+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)")
	if err == nil {
		db.SetMaxOpenConns(1) // SQLite has one writer
	}
	return db, err
}

// Pending returns the addresses that are still to be visited: at first, only start.
func Pending(ctx context.Context, db *sql.DB, start string) (pending []string, err error) {
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, addPage, start); err != nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, `SELECT url FROM pages WHERE result IS NULL`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var address string
		if err := rows.Scan(&address); err != nil {
			return nil, err
		}
		pending = append(pending, address)
	}
	return pending, rows.Err()
}

// Save records p with its links, and returns those that had not been found before.
func (p Page) Save(ctx context.Context, tx *sql.Tx) (found []string, err error) {
	if _, err := tx.ExecContext(ctx, `UPDATE pages SET result = $1 WHERE url = $2`, p.Result, p.URL); err != nil {
		return nil, err
	}
	for _, link := range p.Links {
		if _, err := tx.ExecContext(ctx, `INSERT INTO links VALUES ($1, $2) ON CONFLICT DO NOTHING`, p.URL, link); err != nil {
			return nil, err
		}
		added, err := tx.ExecContext(ctx, addPage, link)
		if err != nil {
			return nil, err
		}
		if n, _ := added.RowsAffected(); n > 0 {
			found = append(found, link)
		}
	}
	return found, nil
}
