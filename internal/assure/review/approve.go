package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/assure/readiness"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Case is a review with what finance needs to decide it.
type Case struct {
	Review
	Sources  []Usage
	Blockers []Blocker
}

// Usage is what one source posted to the account in the month. One that only topped it up has no debits.
type Usage struct {
	Source    ident.Source      `db:"source"`
	Debits    int64             `db:"debits"`
	Debited   money.Amount      `db:"debited"`
	Readiness readiness.Summary `db:"-"`
}

// Blocker is one reason why a review cannot be approved now.
type Blocker struct {
	Text string
	// SmokeOf is the source whose smoke test must be run. If it is empty, the trouble is in the books.
	SmokeOf ident.Source
}

// Describe returns a review with its sources and blockers as they are now.
func Describe(ctx context.Context, q postgres.Querier, publicURL string, id ID) (Case, error) {
	found, err := Get(ctx, q, id)
	if err != nil {
		return Case{}, err
	}
	c := Case{Review: found}
	c.Sources, err = postgres.Select[Usage](ctx, q, `
		SELECT source, debits, debited FROM monthly_usage WHERE account = $1 AND month = $2 AND source <> '' ORDER BY debited DESC, source`,
		found.Account, found.Month)
	if err != nil {
		return Case{}, err
	}
	summaries, err := readiness.Summaries(ctx, q, publicURL)
	if err != nil {
		return Case{}, err
	}
	for i, used := range c.Sources {
		summary := summaries[used.Source]
		c.Sources[i].Readiness = summary
		if problem := summary.SmokeProblem(); problem != "" {
			c.Blockers = append(c.Blockers, Blocker{Text: fmt.Sprintf("on the source %s, %s", used.Source, problem), SmokeOf: used.Source})
		}
		if summary.OpenIncidents > 0 {
			c.Blockers = append(c.Blockers, Blocker{Text: fmt.Sprintf("the source %s has an open incident", used.Source)})
		}
	}
	return c, c.addBookBlockers(ctx, q)
}

// addBookBlockers covers the account's own trouble, which may have come through no source of this month.
func (c *Case) addBookBlockers(ctx context.Context, q postgres.Querier) error {
	elsewhere, err := postgres.Select[ident.Source](ctx, q,
		`SELECT DISTINCT source FROM incident_states WHERE state = 'open' AND account = $1 ORDER BY source`, c.Account)
	if err != nil {
		return err
	}
	for _, name := range elsewhere {
		if !slices.ContainsFunc(c.Sources, func(used Usage) bool { return used.Source == name }) {
			c.Blockers = append(c.Blockers, Blocker{Text: fmt.Sprintf("the account has an open incident on the source %s", name)})
		}
	}
	check, err := verify.Latest(ctx, q)
	if check != nil && slices.ContainsFunc(check.Findings.V, func(finding verify.Finding) bool {
		return finding.Account == c.Account && finding.Rule != verify.RuleIncident
	}) {
		c.Blockers = append(c.Blockers, Blocker{Text: "the last check of the books has a finding on the account " + c.Account.String()})
	}
	return err
}

// Approve closes a review. While anything blocks it, the error is a fault.Conflict that names every blocker.
func Approve(ctx context.Context, db *sqlx.DB, actor audit.Actor, publicURL string, id ID, reason string) (approved Review, err error) {
	if reason, err = text.Note("reason", reason); err != nil {
		return Review{}, err
	}
	err = postgres.InTx(ctx, db, "approving review "+id.String(), func(tx *postgres.Tx) error {
		// This brings in a source that the account began to use a moment ago, and its lock puts two approvals in order.
		if err := catchUp(ctx, tx); err != nil {
			return err
		}
		c, err := Describe(ctx, tx, publicURL, id)
		if err != nil {
			return err
		}
		if err := c.refusal(); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE reviews SET approved_at = now(), approved_by = $2, reason = $3 WHERE id = $1`, id, actor, reason); err != nil {
			return err
		}
		if approved, err = Get(ctx, tx, id); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, "review.approve", id.String(), reason)
	})
	return approved, err
}

func (c Case) refusal() error {
	if c.State == Approved {
		return fault.Conflict("the review %s was approved already, by %s", c.ID, c.ApprovedBy)
	}
	if len(c.Blockers) == 0 {
		return nil
	}
	texts := make([]string, len(c.Blockers))
	for i, blocker := range c.Blockers {
		texts[i] = blocker.Text
	}
	return fault.Conflict("the review cannot be approved yet: %s", strings.Join(texts, "; "))
}
