package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// assureCommands are the checks that an installation can run on itself.
type assureCommands struct {
	Smoke  smokeCommand  `cmd:"" help:"Prove against the running server that a source bills once. Exits 0 if green, 1 if red."`
	Verify verifyCommand `cmd:"" help:"Check the books, and open an incident for anything posted twice. Exits 0 if clean, 1 with findings."`
}

type smokeCommand struct {
	Source string `required:"" help:"The source to test."`
}

func (c smokeCommand) Run(ctx context.Context, settings Settings) error {
	publicURL, err := settings.publicURL(settings.Addr)
	if err != nil {
		return err
	}
	return settings.withDatabase(ctx, func(database Database) error {
		intakeDB, err := intake.Pool.Open(database.URL)
		if err != nil {
			return err
		}
		defer intakeDB.Close()
		// The forced replay needs an intake in this process. It lasts as long as the run, which a signal does not cut short.
		replayer := intake.New(intake.Config{DB: intakeDB, General: database.DB, Box: database.Box, PublicURL: publicURL, Log: slog.Default()})
		running, stop := context.WithCancel(context.WithoutCancel(ctx))
		var stopped sync.WaitGroup
		stopped.Go(func() { replayer.Run(running) })
		defer stopped.Wait()
		defer stop()

		tester := smoke.Tester{DB: database.DB, Box: database.Box, Intake: replayer, PublicURL: publicURL}
		run, err := tester.Run(ctx, audit.CommandLine, ident.Source(c.Source))
		if err != nil {
			return err
		}
		return printRun(run)
	})
}

func printRun(run smoke.Run) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, step := range run.Steps.V {
		fmt.Fprintf(table, "%s\t%s\t%s\n", strings.ReplaceAll(string(step.Result), "_", " "), step.Name, step.Detail)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if run.Result == smoke.Red {
		fmt.Printf("\n%s is red. %s\n", run.Source, run.Cause)
		return errFindings
	}
	fmt.Printf("\n%s is green. Evidence: %s/smoke/%s\n", run.Source, run.PublicURL, run.ID)
	return nil
}

type verifyCommand struct {
	RestoreConstraints bool `help:"First rebuild any missing unique constraint or trigger, exempting only the rows that already break it."`
}

func (c verifyCommand) Run(ctx context.Context, settings Settings) error {
	return settings.withDatabase(ctx, func(database Database) error {
		if c.RestoreConstraints {
			restored, err := verify.RestoreGuards(ctx, database.DB, audit.CommandLine)
			for _, guard := range restored {
				fmt.Printf("Restored %s.\n", guard.Name)
			}
			if err != nil {
				return err
			}
		}
		check, err := verify.Run(ctx, database.DB, audit.CommandLine)
		if err != nil {
			return err
		}
		return printCheck(check)
	})
}

func printCheck(check verify.Check) error {
	for _, finding := range check.Findings.V {
		fmt.Printf("%s %s: %s\n", finding.Rule, finding.Subject, finding.Detail)
	}
	if check.Unlisted() > 0 {
		fmt.Printf("... and %d more of the same kinds.\n", check.Unlisted())
	}
	if !check.Clean() {
		fmt.Printf("Findings: %d. Checked %d entries and %d messages.\n", check.Total, check.Entries, check.Messages)
		return errFindings
	}
	fmt.Printf("The books are clean. Checked %d entries and %d messages.\n", check.Entries, check.Messages)
	return nil
}
