package postgres_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestInsertKeepsEveryValueAsItIs(t *testing.T) {
	t.Parallel()
	type row struct {
		Place  int                     `db:"place"`
		Text   string                  `db:"text"`
		Owner  ident.Account           `db:"owner"`
		Event  ident.Event             `db:"event"`
		Flag   bool                    `db:"flag"`
		Bytes  []byte                  `db:"bytes"`
		At     time.Time               `db:"at"`
		Amount *money.Amount           `db:"amount"`
		Words  postgres.JSON[[]string] `db:"words"`
	}
	db := pgtest.DB(t)
	_, err := db.ExecContext(t.Context(), `CREATE TABLE sample (
		place integer, text text NOT NULL, owner id CHECK (owner <> ''), event uuid, flag boolean, bytes bytea NOT NULL, at timestamptz, amount amount, words json)`)
	require.NoError(t, err)

	at := time.Date(2026, time.January, 5, 10, 0, 0, 123456000, time.UTC)
	rows := []*row{{Bytes: []byte{}, At: at}}
	for _, text := range []string{"NULL", `"`, `\`, `\"},{`, " spaced ", "a,b", "line\nbreak", "שלום 👍", `\x00`} {
		next := &row{Place: len(rows), Text: text, Owner: ident.Account(text), Event: ident.New[ident.Event](), Flag: true, Bytes: []byte(text + "\x00\xff"), At: at}
		next.Amount, next.Words.V = new(money.Must("-0.0075")), []string{text}
		rows = append(rows, next)
	}
	insert := postgres.NewInsert[row]("sample")
	for _, batch := range [][]*row{nil, rows} {
		args, err := insert.Args(nil, batch)
		require.NoError(t, err)
		_, err = db.ExecContext(t.Context(), insert.SQL(0), args...)
		require.NoError(t, err)
	}

	stored, err := postgres.Select[*row](t.Context(), db, "SELECT * FROM sample ORDER BY place")
	require.NoError(t, err)
	for _, read := range stored {
		read.At = read.At.UTC()
	}
	require.Equal(t, rows, stored)
}
