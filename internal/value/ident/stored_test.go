package ident_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/value/ident"
)

func TestAnIDIsShownAsEverAndStoredAsItsBits(t *testing.T) {
	t.Parallel()
	const id, asUUID = ident.Event("evt_01mb58c0rth4kcyhste1ze3fv6"), "01a2ca86-031a-8926-cf47-3a707ee1bf66"
	require.Equal(t, strings.ReplaceAll(asUUID, "-", ""), id.Stored())
	var scanned, decoded ident.Event
	require.NoError(t, scanned.Scan([]byte(asUUID)))
	require.NoError(t, json.Unmarshal([]byte(`"`+asUUID+`"`), &decoded))
	require.Equal(t, []ident.Event{id, id}, []ident.Event{scanned, decoded})
	shown, err := json.Marshal(id)
	require.NoError(t, err)
	require.Equal(t, `"`+string(id)+`"`, string(shown))

	var chosen ident.Account
	require.NoError(t, chosen.Scan(asUUID))
	require.EqualValues(t, asUUID, chosen, "an account may be named by a UUID")
}

func TestTextThatWeDidNotMintNamesNoRow(t *testing.T) {
	t.Parallel()
	for _, id := range []ident.Event{
		"evt_1", "msg_01mb58c0rth4kcyhste1ze3fv6", "evt_01MB58C0RTH4KCYHSTE1ZE3FV6", "evt_81mb58c0rth4kcyhste1ze3fv6",
		"evt_01mb58c0rth4kcyhste1ze3fvu", "01a2ca86-031a-8926-cf47-3a707ee1bf66", "evt_\x00",
	} {
		require.False(t, id.Valid(), id)
		require.Equal(t, strings.Repeat("0", 32), id.Stored(), id)
	}
}
