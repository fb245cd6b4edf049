package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

type createKeyCommand struct {
	Name    string   `required:"" help:"What the key is for. The audit log shows it."`
	Role    []string `required:"" help:"One or more of support, finance, operator and admin. Or, on its own, customer or sender."`
	Account string   `help:"Limit the key to this account. Required for a customer key, optional for a sender key."`
}

func (c createKeyCommand) Run(ctx context.Context, settings Settings) error {
	return settings.withDatabase(ctx, func(database Database) error {
		_, key, err := auth.CreateKey(ctx, database.DB, audit.CommandLine,
			auth.NewKey{Name: c.Name, Roles: auth.ParseRoles(c.Role...), Account: ident.Account(c.Account)})
		if err == nil {
			fmt.Println(key.Reveal())
		}
		return err
	})
}

type createUserCommand struct {
	Email string   `required:"" help:"The email that the user signs in with."`
	Role  []string `required:"" help:"One or more of support, finance, operator and admin."`
}

func (c createUserCommand) Run(ctx context.Context, settings Settings) error {
	password, err := readPassword()
	if err != nil {
		return err
	}
	return settings.withDatabase(ctx, func(database Database) error {
		user, err := auth.CreateUser(ctx, database.DB, audit.CommandLine, c.Email, password, auth.ParseRoles(c.Role...))
		if err == nil {
			fmt.Printf("Added %s (%s).\n", user.Email, user.Roles)
		}
		return err
	})
}

func readPassword() (secret.Text, error) {
	if input := int(os.Stdin.Fd()); term.IsTerminal(input) {
		fmt.Fprint(os.Stderr, "Password: ")
		typed, err := term.ReadPassword(input)
		fmt.Fprintln(os.Stderr)
		return secret.Text(typed), err
	}
	lines := bufio.NewScanner(os.Stdin)
	if !lines.Scan() {
		return "", errors.Join(errors.New("no password was given on standard input"), lines.Err())
	}
	return secret.Text(lines.Text()), nil
}

type resetUserCommand struct {
	Email string `required:"" help:"The user's email."`
	Codes bool   `help:"Also remove the user's one-time codes and recovery codes."`
}

func (c resetUserCommand) Run(ctx context.Context, settings Settings) error {
	publicURL, err := settings.publicURL(settings.Addr)
	if err != nil {
		return err
	}
	return settings.withDatabase(ctx, func(database Database) error {
		user, err := auth.FindUserByEmail(ctx, database.DB, c.Email)
		if err != nil {
			return err
		}
		if c.Codes {
			if err := auth.ResetCodes(ctx, database.DB, audit.CommandLine, user.ID, "hookledger user reset --codes"); err != nil {
				return err
			}
		}
		link, err := auth.ResetLink(ctx, database.DB, audit.CommandLine, user.ID)
		if err == nil {
			fmt.Println(link.URL(publicURL))
		}
		return err
	})
}
