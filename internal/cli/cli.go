// Package cli reads the command line and wires everything together.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set by the linker in a release.
var version string

type commands struct {
	Settings
	Version kong.VersionFlag `help:"Print the version."`

	Serve   serveCommand   `cmd:"" help:"Migrate the database, then serve webhooks, the API and the console."`
	Migrate migrateCommand `cmd:"" help:"Migrate the database and exit. No secret key is needed."`
	Key     struct {
		Create createKeyCommand `cmd:"" help:"Create an API key and print it."`
	} `cmd:"" help:"Manage API keys."`
	User struct {
		Create createUserCommand `cmd:"" help:"Add a user. The password is read from the terminal or standard input."`
		Reset  resetUserCommand  `cmd:"" help:"Print a one-time link to reset a user's password."`
	} `cmd:"" help:"Manage the console's users."`
	Send    sendCommand    `cmd:"" help:"Send a signed test event to a running server. It moves real money in the account that pays."`
	Smoke   smokeCommand   `cmd:"" help:"Test on the running server that a source bills each event once. Exits 0 if it passes, 1 if it fails."`
	Verify  verifyCommand  `cmd:"" help:"Check the ledger, and open an incident for anything posted twice. Exits 0 if clean, 1 if it finds problems."`
	Backup  backupCommand  `cmd:"" help:"Back up the embedded database and its secret key to one file. The server may be running."`
	Restore restoreCommand `cmd:"" help:"Restore a backup into the data folder, and print a link to what to check next."`
}

// errFindings ends a check that has printed what it found: the exit code is 1, with nothing more to say.
var errFindings = errors.New("the check failed")

// Main runs a command and returns its exit code: 0, 1 for a check that failed, or 2 for an error.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)

	var root commands
	parser := kong.Must(&root,
		kong.Name("hookledger"),
		kong.Description("Turns each signed webhook into one debit and one inbox row, however often it arrives."),
		kong.Vars{"version": "hookledger " + versionText()},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		err = fmt.Errorf("%w (see hookledger --help)", err)
	} else {
		err = command.Run(root.Settings)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	default:
		fmt.Fprintln(os.Stderr, "hookledger:", err)
		return 2
	}
}

func versionText() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return build.Main.Version
	}
	return version
}
