package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func shortRun(t *testing.T, mutant bool) *result {
	t.Helper()
	found, err := run(t.Context(), settings{
		seed: 1, events: 4000, faults: len(primaryFaults), limit: 10 * time.Minute, mutant: mutant, progress: t.Output(),
	})
	require.NoError(t, err)
	found.print(t.Output())
	return found
}

func TestNothingIsLostOrDoubledUnderEachKindOfFault(t *testing.T) {
	t.Parallel()
	found := shortRun(t, false)
	require.Empty(t, found.findings)
	require.Len(t, found.tallies, len(primaryFaults))
	require.Positive(t, found.failedTries, "the faults must reach the sender")
	require.Positive(t, found.notifications)
	require.Positive(t, found.reservations)
}

func TestABuildThatRepliesBeforeItCommitsIsCaught(t *testing.T) {
	t.Parallel()
	require.Contains(t, strings.Join(shortRun(t, true).findings, "\n"), "acknowledged events are lost")
}
