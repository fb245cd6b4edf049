package migrations

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"github.com/pressly/goose/v3"

	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

var (
	//go:embed spellings/prepare.sql
	prepareSpellings string
	//go:embed spellings/tenures.sql
	respellTenures string
	//go:embed spellings/messages.sql
	respellMessages string
	//go:embed spellings/events.sql
	respellEvents string
)

// spellingsMigration gives stored numbers the one spelling that webhooks now give them. Go works
// out each new spelling and thread ID, a batch at a time, and PostgreSQL does the rest.
func spellingsMigration(number int64) *goose.Migration {
	return goose.NewGoMigration(number, &goose.GoFunc{RunTx: respell}, nil)
}

func respell(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, prepareSpellings); err != nil {
		return err
	}
	found, err := fill(ctx, tx, "respellings", `SELECT address, international FROM stored_addresses`, storedAddress.change)
	if err == nil && found > 0 {
		err = applyRespellings(ctx, tx)
	}
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		DROP VIEW stored_addresses, unfiled;
		DROP FUNCTION pg_temp.respelled, pg_temp.recipient_in, pg_temp.respelled_key, pg_temp.respelled_facts`)
	return err
}

func applyRespellings(ctx context.Context, tx *sql.Tx) error {
	_, err := fill(ctx, tx, "rethreadings", `
		SELECT id, account, pg_temp.respelled(own_address) AS own, pg_temp.respelled(outside_address) AS outside FROM threads
		WHERE own_address IN (SELECT was FROM respellings) OR outside_address IN (SELECT was FROM respellings)`, respelledThread.change)
	if err != nil {
		return err
	}
	// One at a time, as the pool gives up on a server that is silent for long.
	for statement := range strings.SplitSeq(strings.TrimSpace(respellTenures+respellMessages+respellEvents), ";\n") {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

type storedAddress struct {
	Address       string `db:"address"`
	International bool   `db:"international"`
}

func (s storedAddress) change() (was, is string) {
	parse := address.Parse
	if s.International {
		parse = address.ParseInternational
	}
	if parsed, err := parse("address", s.Address); err == nil && parsed.Digits() != "" {
		return s.Address, string(parsed)
	}
	return s.Address, s.Address
}

type respelledThread struct {
	ID      string `db:"id"`
	Account string `db:"account"`
	Own     string `db:"own"`
	Outside string `db:"outside"`
}

// change derives the ID as inbox.ThreadOf does.
func (t respelledThread) change() (was, is string) {
	return t.ID, ident.Derive[ident.Thread](t.Account, t.Own, t.Outside).String()
}

// batchRows bounds the memory that the migration takes, however large the tables.
const batchRows = 5000

// fill inserts an (old, new) pair into the table for each of the query's rows that changes, and counts them.
func fill[Row any](ctx context.Context, tx *sql.Tx, table, query string, change func(Row) (was, is string)) (int, error) {
	if _, err := tx.ExecContext(ctx, `DECLARE stored NO SCROLL CURSOR FOR `+query); err != nil {
		return 0, err
	}
	count := 0
	for more := true; more; {
		batch, err := fetch[Row](ctx, tx, "stored", batchRows)
		if err != nil {
			return 0, err
		}
		var before, after pq.StringArray
		for _, row := range batch {
			if was, is := change(row); was != is {
				before, after = append(before, was), append(after, is)
			}
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO `+table+` SELECT unnest($1::text[]), unnest($2::text[])`, before, after); err != nil {
			return 0, err
		}
		count, more = count+len(before), len(batch) == batchRows
	}
	_, err := tx.ExecContext(ctx, `CLOSE stored; ANALYZE `+table)
	return count, err
}

// fetch reads the next rows of a cursor.
func fetch[Row any](ctx context.Context, tx *sql.Tx, cursor string, count int) (batch []Row, err error) {
	rows, err := tx.QueryContext(ctx, fmt.Sprintf(`FETCH %d FROM %s`, count, cursor))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if err := sqlx.StructScan(rows, &batch); err != nil {
		return nil, err
	}
	return batch, rows.Err()
}
