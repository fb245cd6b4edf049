package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/adrg/xdg"
	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	oldestMajor   = 15
	downloadMajor = 18
	// anyMajor asks for the newest version, as a new cluster does.
	anyMajor = 0
)

// installFolders are where packages put the server, mostly off PATH.
var installFolders = []string{
	"/usr/lib/postgresql/*/bin",                               // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                        // RHEL, Fedora
	"/usr/lib/postgresql*/bin",                                // SUSE
	"/usr/libexec/postgresql*",                                // Alpine
	"/usr/local/pgsql/bin",                                    // built from source
	"/opt/homebrew/opt/postgresql*/bin",                       // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                          // Homebrew on Intel
	"/Applications/Postgres.app/Contents/Versions/[0-9]*/bin", // Postgres.app
}

var downloads = map[int]embeddedpostgres.PostgresVersion{
	15: embeddedpostgres.V15, 16: embeddedpostgres.V16, 17: embeddedpostgres.V17, 18: embeddedpostgres.V18,
}

// binaries returns the folder with initdb and postgres of a major version.
func (c *Cluster) binaries(ctx context.Context, major int) (string, error) {
	if folder := installed(ctx, candidates(), major, c.account); folder != "" {
		return folder, nil
	}
	if major == anyMajor {
		folder, err := download(ctx, downloadMajor)
		if err != nil {
			return "", fmt.Errorf("PostgreSQL %d or later is not installed and could not be downloaded (%w); install it, or set DATABASE_URL", oldestMajor, err)
		}
		return folder, nil
	}
	folder, err := download(ctx, major)
	if err != nil {
		return "", fmt.Errorf("the database in %s needs PostgreSQL %d, which is not installed and could not be downloaded (%w); install that version", c.Dir, major, err)
	}
	return folder, nil
}

func candidates() []string {
	var folders []string
	if onPath, err := exec.LookPath("initdb"); err == nil {
		if resolved, err := filepath.EvalSymlinks(onPath); err == nil {
			folders = append(folders, filepath.Dir(resolved))
		}
	}
	for _, pattern := range installFolders {
		matches, _ := filepath.Glob(pattern)
		folders = append(folders, matches...)
	}
	return folders
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installed picks among folders, or returns "". It asks as the server's account,
// so that a copy which only root can run is skipped.
func installed(ctx context.Context, folders []string, major int, as account) string {
	newest, newestMajor := "", oldestMajor-1
	for _, folder := range folders {
		command := exec.CommandContext(ctx, filepath.Join(folder, "postgres"), "--version")
		as.apply(command)
		output, err := command.Output()
		match := versionPattern.FindSubmatch(output)
		if err != nil || match == nil {
			continue
		}
		found, _ := strconv.Atoi(string(match[1]))
		if found == major {
			return folder
		}
		if major == anyMajor && found > newestMajor {
			newest, newestMajor = folder, found
		}
	}
	return newest
}

func download(ctx context.Context, major int) (string, error) {
	version, ok := downloads[major]
	if !ok {
		return "", fmt.Errorf("no build of version %d is known", major)
	}
	cache := downloadCache()
	installation, err := embeddedpostgres.DownloadProvider{CacheDir: cache}.Acquire(ctx,
		embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	// The lease only guards against pruning, which nothing does to this cache.
	if err := installation.Release(); err != nil {
		return "", err
	}
	return filepath.Join(installation.Dir, "bin"), share(cache)
}

// downloadCache is outside root's home, which the server's account cannot enter.
func downloadCache() string {
	switch {
	case os.Geteuid() != 0:
		return filepath.Join(xdg.CacheHome, "hookledger", "postgres")
	case runtime.GOOS == "darwin":
		return "/Library/Caches/hookledger"
	default:
		return "/var/cache/hookledger"
	}
}

// share lets every account read and run what is in our download cache.
func share(cache string) error {
	return filepath.WalkDir(cache, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.Type()&os.ModeSymlink != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		ownerReadAndRun := info.Mode().Perm() & 0o500
		return os.Chmod(path, info.Mode().Perm()|ownerReadAndRun>>3|ownerReadAndRun>>6)
	})
}

// Major is the version of PostgreSQL that made the cluster.
func (c *Cluster) Major() (int, error) {
	version, err := os.ReadFile(filepath.Join(c.Dir, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("%s holds no PostgreSQL database (%w); restore it, or move it away to start afresh", c.Dir, err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(version)))
	if err != nil {
		return 0, fmt.Errorf("%s holds a database of the unknown PostgreSQL version %.20q", c.Dir, version)
	}
	return major, nil
}

// Provide makes sure that a major version of PostgreSQL is at hand, by a download if need be.
func (c *Cluster) Provide(ctx context.Context, major int) error {
	if installed(ctx, candidates(), major, c.account) != "" {
		return nil
	}
	_, err := download(ctx, major)
	return err
}
