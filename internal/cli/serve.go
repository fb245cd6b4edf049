package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/cli/demo"
	"github.com/hookledger/hookledger/internal/ops/retention"
	"github.com/hookledger/hookledger/internal/platform/auth"
)

// ServeOptions are the settings that only a server has.
type ServeOptions struct {
	DrainDelay time.Duration `env:"HOOKLEDGER_DRAIN_DELAY" default:"0s" help:"How long to keep serving after a stop signal. /readyz fails meanwhile, so a load balancer stops sending traffic."`

	// With both left unset, as only a test can leave them, nothing is removed.
	KeepRequestsDays retention.Days `env:"HOOKLEDGER_KEEP_REQUESTS_DAYS" default:"90" help:"Days to keep raw requests, or \"forever\". A replay needs the raw request."`
	KeepTextDays     retention.Days `env:"HOOKLEDGER_KEEP_TEXT_DAYS" default:"forever" help:"Days to keep message text and attachments, or \"forever\". It also limits raw requests. IDs and ledger entries are kept."`

	SignInOptions
}

type serveCommand struct {
	Demo     bool       `help:"On the first start, send sample webhooks that show every outcome. Refused if the database has real data."`
	LogLevel slog.Level `env:"HOOKLEDGER_LOG_LEVEL" default:"info" help:"One of debug, info, warn or error. At debug, every webhook is logged."`
	ServeOptions
}

// The live heap is small, so Go's default would collect many times a second. This lets
// it grow to a limit that keeps the process under 150 MB. GOGC or GOMEMLIMIT overrides both.
const (
	collectAtPercent = 400
	memoryLimitBytes = 80 << 20
)

func (c serveCommand) Run(ctx context.Context, settings Settings) error {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(collectAtPercent)
		debug.SetMemoryLimit(memoryLimitBytes)
	}
	if _, err := localURL(settings.Addr); err != nil {
		return err
	}
	if err := c.SignInOptions.check(); err != nil {
		return err
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", settings.Addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use already; stop what listens there, or set HOOKLEDGER_ADDR to another port", settings.Addr)
	} else if err != nil {
		return fmt.Errorf("cannot listen on HOOKLEDGER_ADDR: %w", err)
	}
	defer listener.Close()
	host, _, _ := net.SplitHostPort(settings.Addr)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	listening := net.JoinHostPort(host, port)
	if settings.PublicURL, err = settings.publicURL(listening); err != nil {
		return err
	}

	return settings.withDatabase(ctx, func(database Database) error {
		if c.Demo {
			if _, err := demo.Due(ctx, database.DB); err != nil {
				return err
			}
		}
		log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: c.LogLevel}))
		server, err := NewServer(database, settings, c.ServeOptions, log)
		if err != nil {
			return err
		}
		group, running := errgroup.WithContext(ctx)
		group.Go(func() error { return server.Run(running, listener) })
		group.Go(func() error {
			if err := c.welcome(running, server, settings, listening); running.Err() == nil {
				return err
			}
			return nil
		})
		return group.Wait()
	})
}

// welcome says where the console is, and how to get in.
func (c serveCommand) welcome(ctx context.Context, server *Server, settings Settings, listening string) error {
	local, err := localURL(listening)
	if err != nil {
		return err
	}
	if c.Demo {
		if err := demo.Run(ctx, server.DB, server.Box, server.PublicURL, local); err != nil {
			return fmt.Errorf("posting the demo's traffic: %w", err)
		}
	}
	link, needed, err := auth.SetupLink(ctx, server.DB)
	if err != nil {
		return err
	}
	fmt.Printf("Hookledger is running. Ctrl-C stops it.\n  Console:  %s\n", server.PublicURL)
	if local != server.PublicURL {
		fmt.Printf("  Listens:  %s\n", local)
	}
	if settings.DatabaseURL == "" {
		fmt.Printf("  Data:     %s\n", settings.dataDir())
	}
	if needed {
		fmt.Printf("  Sign in:  choose the first admin's email and password at\n            %s\n", link.URL(server.PublicURL))
	} else {
		fmt.Printf("  Sign in:  %s/login (a lost password: hookledger user reset --email EMAIL)\n", server.PublicURL)
	}
	if c.Demo {
		fmt.Printf("  Try:      search for %s, then force a replay\n", demo.TicketEventID)
	}
	return nil
}
