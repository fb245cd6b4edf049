package migrations

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServerMustBePostgres15OrLater(t *testing.T) {
	require.EqualError(t, server{Major: 14, Encoding: "UTF8"}.check(), "the database server runs PostgreSQL 14, and Hookledger needs 15 or later")
	require.NoError(t, server{Major: 15, Encoding: "UTF8"}.check())
}
