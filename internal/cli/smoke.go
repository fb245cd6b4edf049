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
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/value/ident"
)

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
