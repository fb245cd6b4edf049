package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInstalledPicksTheClustersVersionOrTheNewest(t *testing.T) {
	install := func(version string) string {
		folder := t.TempDir()
		script := "#!/bin/sh\necho 'postgres (PostgreSQL) " + version + "'\n"
		require.NoError(t, os.WriteFile(filepath.Join(folder, "postgres"), []byte(script), 0o700))
		return folder
	}
	v14, v15, v18, clientOnly := install("14.9"), install("15.4 (Debian 15.4-1)"), install("18beta1"), t.TempDir()
	all := []string{clientOnly, v14, v18, v15}

	require.Equal(t, v18, installed(t.Context(), all, anyMajor, account{}))
	require.Equal(t, v15, installed(t.Context(), all, 15, account{}))
	require.Empty(t, installed(t.Context(), all, 16, account{}))
	require.Empty(t, installed(t.Context(), []string{v14}, anyMajor, account{}))
}

func TestShareOpensTheDownloadForReadingOnly(t *testing.T) {
	cache := t.TempDir()
	bin := filepath.Join(cache, "bin")
	require.NoError(t, os.Mkdir(bin, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "postgres"), nil, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "notes"), nil, 0o600))

	require.NoError(t, share(cache))

	for name, want := range map[string]os.FileMode{".": 0o755, "postgres": 0o755, "notes": 0o644} {
		info, err := os.Stat(filepath.Join(bin, name))
		require.NoError(t, err)
		require.Equal(t, want, info.Mode().Perm(), name)
	}
}
