package cli

import (
	"context"
	"fmt"

	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/platform/audit"
)

type verifyCommand struct {
	RestoreConstraints bool `help:"First recreate any missing unique constraint or trigger. Only rows that already violate it are exempt."`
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
