package upload

import (
	"bytes"
	"crypto/rand"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/fault"
)

func TestAKeptFileOpensOnlyForItsOwner(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	for _, size := range []int64{0, chunkBytes, 2*chunkBytes + 7} {
		var sent bytes.Buffer
		spooled, err := Spool(io.TeeReader(io.LimitReader(rand.Reader, size), &sent))
		require.NoError(t, err)
		id, err := Keep(t.Context(), db, "owner", "rates.xlsx", spooled)
		require.NoError(t, err)
		spooled.Close()

		file, err := Open(t.Context(), db, "owner", id)
		require.NoError(t, err)
		got, err := io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
		require.NoError(t, err)
		require.True(t, bytes.Equal(sent.Bytes(), got))
		require.Equal(t, "rates.xlsx", file.Name)
		file.Close()

		_, err = Open(t.Context(), db, "another", id)
		require.True(t, fault.Is(err, fault.KindNotFound))
	}
	_, err := Open(t.Context(), db, "owner", "upl_\x00")
	require.True(t, fault.Is(err, fault.KindNotFound))
}

func TestExpiredFilesDoNotOpenAndArePruned(t *testing.T) {
	t.Parallel()
	db := pgtest.DB(t)
	old, err := Keep(t.Context(), db, "owner", "", strings.NewReader("old"))
	require.NoError(t, err)
	db.MustExec(`UPDATE uploads SET expires_at = expires_at - interval '25 hours'`)
	_, err = Keep(t.Context(), db, "owner", "", strings.NewReader("fresh"))
	require.NoError(t, err)

	_, err = Open(t.Context(), db, "owner", old)
	require.True(t, fault.Is(err, fault.KindNotFound))
	removed, err := Prune(t.Context(), db)
	require.NoError(t, err)
	require.Equal(t, 1, removed)
	var left []string
	require.NoError(t, db.Select(&left, `SELECT data FROM upload_chunks`))
	require.Equal(t, []string{"fresh"}, left)
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestSpoolRefusesAnEndlessOrBrokenBody(t *testing.T) {
	t.Parallel()
	_, err := Spool(endless{})
	require.ErrorIs(t, err, sheet.ErrTooLarge)
	_, err = Spool(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	require.ErrorContains(t, err, "did not arrive whole")
}
