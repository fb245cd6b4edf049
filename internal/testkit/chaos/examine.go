package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Longer than a killed server's jobs and leases take to pass to another.
const stalledAfter = 3 * time.Minute

// examiner compares the database and the destination with what the sender knows.
type examiner struct {
	site     *site
	findings []string
	err      error
}

func examine(ctx context.Context, s *site, sent *traffic, answered *client) ([]string, error) {
	if err := s.awaitReady(ctx); err != nil {
		return nil, err
	}
	e := &examiner{site: s}
	// An event that is merely late is not lost, so a build that commits behind its replies gets time to finish.
	e.drain(ctx, fmt.Sprintf(`SELECT %d - count(*) FROM events`, len(sent.events)), 3*time.Second)
	e.checkReplies(ctx, answered.replies)
	if len(e.findings) > 0 {
		return e.findings, e.err
	}
	e.drain(ctx, `SELECT count(*) FROM holds`, stalledAfter)
	e.checkBooks(ctx, sent)
	e.checkReservations(ctx, sent, answered.grants)
	e.checkCommand(ctx, "verify")
	e.drain(ctx, `SELECT count(*) FROM notifications WHERE state = 'waiting'`, stalledAfter)
	e.checkDestination(ctx)
	if s.cluster != nil {
		e.checkThirdWorker(ctx)
	}
	// Last, as it adds to the books.
	e.checkCommand(ctx, "smoke", "--source", s.sender.Source.Name.String())
	return e.findings, errors.Join(e.err, s.checkServersRunning())
}

func (e *examiner) drain(ctx context.Context, count string, patience time.Duration) {
	e.err = errors.Join(e.err, e.site.drain(ctx, count, patience))
}

// read returns a query's second column by its first. Rows that share a key are joined, so a double can't pass for one.
func (e *examiner) read(ctx context.Context, query string) map[string]string {
	rows, err := postgres.Select[struct{ Key, Value string }](ctx, e.site.db, `SELECT key, value FROM (`+query+`) found (key, value)`)
	e.err = errors.Join(e.err, err)
	found := make(map[string]string, len(rows))
	for _, row := range rows {
		if earlier, twice := found[row.Key]; twice {
			row.Value += " and " + earlier
		}
		found[row.Key] = row.Value
	}
	return found
}

func (e *examiner) report(what string, examples []string) {
	if len(examples) > 0 {
		slices.Sort(examples)
		e.findings = append(e.findings, fmt.Sprintf("%d %s, such as %s", len(examples), what, strings.Join(examples[:min(3, len(examples))], "; ")))
	}
}

func (e *examiner) compare(what string, want, got map[string]string) {
	both := maps.Clone(want)
	maps.Copy(both, got)
	var wrong []string
	for key := range both {
		if want[key] != got[key] {
			wrong = append(wrong, fmt.Sprintf("%s: %q, not %q", key, got[key], want[key]))
		}
	}
	e.report(what, wrong)
}

func (e *examiner) checkReplies(ctx context.Context, replies map[string][]sender.Reply) {
	events := e.read(ctx, `SELECT provider_event_id, `+storedID+` FROM events`)
	deliveries := e.read(ctx, `SELECT `+storedID+`, outcome FROM deliveries`)
	var lost, mismatched, twice []string
	for id, answers := range replies {
		if events[id] == "" {
			lost = append(lost, id)
			continue
		}
		firsts := 0
		for _, reply := range answers {
			if reply.Event.Stored() != events[id] || string(reply.Outcome) != deliveries[reply.Delivery.Stored()] {
				mismatched = append(mismatched, fmt.Sprintf("%s: %s as %q", id, reply.Outcome, reply.Event))
			}
			if reply.Signal != event.SignalEventID {
				firsts++
			}
		}
		if firsts > 1 {
			twice = append(twice, id)
		}
	}
	e.report("acknowledged events are lost", lost)
	e.report("replies name an event or delivery that is not stored so", mismatched)
	e.report("events were answered as new more than once", twice)
}

func (e *examiner) checkBooks(ctx context.Context, sent *traffic) {
	applied, balances := map[string]string{}, map[string]string{}
	for _, next := range sent.events {
		applied[next.EventID] = string(event.StateApplied)
	}
	for id, balance := range sent.balances {
		if balance.Sign() != 0 {
			balances[id.String()] = balance.String()
		}
	}
	e.compare("events are not applied once", applied, e.read(ctx, `SELECT provider_event_id, state FROM events`))
	e.compare("messages are not filed once with their last status", sent.statuses, e.read(ctx, `SELECT message_id, status FROM messages`))
	e.compare("messages or payments lack their one entry", sent.entries, e.read(ctx, `
		SELECT coalesce(subject_id, entries.id::text), account || ' ' || `+spelled("amount")+` FROM entries LEFT JOIN events ON events.id = event`))
	e.compare("balances differ from the sender's", balances, e.read(ctx, `SELECT id, `+spelled("balance")+` FROM accounts WHERE balance <> 0`))
	e.compare("entries are dated by a clock that had stepped", map[string]string{}, e.read(ctx, `SELECT id, posted_at FROM entries WHERE posted_at > now()`))
	e.compare("counters differ from the deliveries",
		e.read(ctx, `SELECT origin || ' ' || outcome, count(*) FROM deliveries GROUP BY 1`),
		e.read(ctx, `SELECT origin || ' ' || outcome, sum(count) FROM counters GROUP BY 1`))
}

func (e *examiner) checkReservations(ctx context.Context, sent *traffic, grants map[string]string) {
	e.compare("reservations are not those that were granted", grants, e.read(ctx, `SELECT id, reference FROM reservations`))
	e.compare("reservations did not end as their messages did", sent.ends,
		e.read(ctx, `SELECT reference, state FROM reservations WHERE account <> '`+shortAccount.String()+`'`))
	e.compare("accounts have other than their funds reserved", map[string]string{shortAccount.String(): segments(sent.shortFunds()).String()},
		e.read(ctx, `SELECT id, `+spelled("amount")+` FROM accounts, reserved_now(id) WHERE amount <> 0`))
}

// spelled is SQL that writes an amount as the sender does.
func spelled(column string) string {
	return fmt.Sprintf(`round(%s, greatest(min_scale(%[1]s), 2))`, column)
}

// storedID is SQL that writes a row's ID as its Stored does.
const storedID = `replace(id::text, '-', '')`

func (e *examiner) checkCommand(ctx context.Context, args ...string) {
	server := e.site.servers[0]
	command := exec.CommandContext(ctx, server.program, args...)
	// The later URL wins. The server's own network may still have a cut waiting.
	command.Env = append(slices.Clone(server.env), "DATABASE_URL="+e.site.primary.URL(), "HOOKLEDGER_PUBLIC_URL="+server.url())
	if output, err := command.CombinedOutput(); err != nil {
		e.findings = append(e.findings, fmt.Sprintf("hookledger %s does not pass (%v):\n%s", args[0], err, output))
	}
}

// checkDestination wants each entry and each message's last status. An earlier status is notified only if it arrived before the later ones.
func (e *examiner) checkDestination(ctx context.Context) {
	changes := func(statuses string) map[string]string {
		return e.read(ctx, `SELECT `+storedID+`, '' FROM entries UNION ALL SELECT `+storedID+` || ' ' || `+statuses+`, '' FROM messages`)
	}
	due, allowed := changes("status"), changes("json_array_elements_text(statuses)")
	heard := e.site.destination.heard()
	var missing, unexpected, repeated []string
	for subject := range due {
		if heard[subject] == 0 {
			missing = append(missing, subject)
		}
	}
	for subject, times := range heard {
		if _, ok := allowed[subject]; !ok {
			unexpected = append(unexpected, subject)
		} else if times > 1 {
			repeated = append(repeated, subject)
		}
	}
	e.report("changes never reached the destination", missing)
	e.report("notifications tell of what the books lack", unexpected)
	e.report("changes were told under more than one webhook-id", repeated)
}
