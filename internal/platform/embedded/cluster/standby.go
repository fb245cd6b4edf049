package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// Follow fills the cluster's folder, which must not exist yet, with a copy of a running
// server. Start then runs it as that server's standby.
func (c *Cluster) Follow(ctx context.Context, primaryURL string) error {
	binaries, err := c.binaries(ctx, anyMajor)
	if err != nil {
		return err
	}
	if err := os.Mkdir(c.Dir, 0o700); err != nil {
		return err
	}
	folder, err := lockFolder(c.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	args := []string{"--dbname", primaryURL, "--write-recovery-conf", "--checkpoint", "fast", "--no-manifest"}
	if c.Disposable {
		args = append(args, "--no-sync")
	}
	backup, err := c.launch(filepath.Join(binaries, "pg_basebackup"), folder, args)
	if err == nil {
		err = backup.wait(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot make a standby with pg_basebackup: %w", err)
	}
	return nil
}
