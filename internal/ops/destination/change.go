package destination

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/secret"
	"github.com/hookledger/hookledger/internal/value/text"
)

// Changes leaves alone whatever is nil. The account and the format cannot change, as what is queued was written for them.
type Changes struct {
	Name, URL *string
	Types     *[]string
	Disabled  *bool
	Reason    string
	// AllowPrivate is the installation's setting, never the caller's choice.
	AllowPrivate bool
}

// Change makes all of the changes or none. The signing secret stays.
func Change(ctx context.Context, db *sqlx.DB, box *secret.Box, actor audit.Actor, id outbox.DestinationID, changes Changes) (changed Destination, err error) {
	reason, err := text.OptionalNote("reason", changes.Reason)
	if err != nil {
		return Destination{}, err
	}
	err = postgres.InTx(ctx, db, "changing destination "+id.String(), func(tx *postgres.Tx) error {
		old, err := lock(ctx, tx, id)
		if err != nil {
			return err
		}
		// The 410 was the old URL's answer.
		if old.Gone && changes.moves(old) && changes.Disabled == nil {
			changes.Disabled = new(false)
		}
		details, err := changes.apply(ctx, tx, box, old)
		if err == nil && len(details) > 0 {
			err = audit.Record(ctx, tx, actor, "destination.change", id.String(), strings.TrimSuffix(strings.Join(append(details, reason), "; "), "; "))
		}
		if err == nil && changes.Disabled != nil && *changes.Disabled != old.Disabled {
			err = switchTo(ctx, tx, actor, id, reason, *changes.Disabled)
		}
		if err == nil {
			changed, err = Get(ctx, tx, id)
		}
		return err
	})
	return changed, err
}

func lock(ctx context.Context, tx *postgres.Tx, id outbox.DestinationID) (Destination, error) {
	return postgres.Find[Destination](ctx, tx, "destination", `SELECT`+columns+`FROM destinations WHERE id = $1 FOR NO KEY UPDATE`, id)
}

// moves is false for a form or a program that sends back the URL as it was shown.
func (c Changes) moves(old Destination) bool {
	return c.URL != nil && strings.TrimSpace(*c.URL) != old.URL
}

// apply returns a few words on each setting that it changed.
func (c Changes) apply(ctx context.Context, tx *postgres.Tx, box *secret.Box, old Destination) (details []string, err error) {
	name, types := old.Name, old.Types
	if c.Name != nil {
		if name, err = text.Note("name", *c.Name); err != nil {
			return nil, err
		}
	}
	if c.Types != nil {
		if len(*c.Types) == 0 {
			return nil, fault.Invalid("types", "needs at least one type; to send nothing, disable the destination")
		}
		if types, err = old.parseTypes(*c.Types); err != nil {
			return nil, err
		}
	}
	if name != old.Name {
		details = append(details, fmt.Sprintf("name from %s to %s", old.Name, name))
	}
	if !slices.Equal(types, old.Types) {
		details = append(details, fmt.Sprintf("types from %s to %s", old.Types, types))
	}
	if c.moves(old) {
		target, err := parseNewURL(*c.URL, c.AllowPrivate)
		if err == nil {
			err = moveTo(ctx, tx, box, old, target)
		}
		if err != nil {
			return nil, err
		}
		// The log is kept for good, and a path may hold a token.
		details = append(details, "a new URL at "+target.Host)
	}
	_, err = tx.ExecContext(ctx, `UPDATE destinations SET name = $2, types = $3 WHERE id = $1`, old.ID, name, types)
	return details, err
}

// parseNewURL also refuses an edit of the URL as it was shown, which would store the mask in place of its secret.
func parseNewURL(written string, allowPrivate bool) (*url.URL, error) {
	target, err := parseURL(written, allowPrivate)
	if err != nil {
		return nil, err
	}
	if _, hasPassword := target.User.Password(); hasPassword && target.String() == target.Redacted() || strings.HasPrefix(target.Path, hiddenPath) {
		return nil, fault.Invalid("url", "still has a part that is hidden; give the whole URL")
	}
	return target, nil
}

// moveTo starts afresh at another URL. Ending the lease cuts off the requests to the old one.
func moveTo(ctx context.Context, tx *postgres.Tx, box *secret.Box, d Destination, target *url.URL) error {
	_, err := tx.ExecContext(ctx, `
		UPDATE destinations SET url = $2, sealed_url = $3, failures = 0, failing_since = NULL, last_problem = '', last_sent_at = NULL,
			paused_until = NULL, stalled_hours = 0, wake = 'all', lease = NULL, free_at = now()
		WHERE id = $1`, d.ID, shownURL(target, d.Format), box.Seal(secret.Text(target.String()), d.ID.String()))
	return err
}

// Delete removes a destination with its secrets and notifications. Nothing more is sent to it.
func Delete(ctx context.Context, db *sqlx.DB, actor audit.Actor, id outbox.DestinationID, reason string) error {
	reason, err := text.OptionalNote("reason", reason)
	if err != nil {
		return err
	}
	return postgres.InTx(ctx, db, "deleting destination "+id.String(), func(tx *postgres.Tx) error {
		old, err := postgres.Find[Destination](ctx, tx, "destination", `DELETE FROM destinations WHERE id = $1 RETURNING`+columns, id)
		if err != nil {
			return err
		}
		// RemoveOrphans takes the rest of a long queue. Nothing shows or sends it meanwhile.
		if _, err := removeBatch(ctx, tx, id); err != nil {
			return err
		}
		detail := fmt.Sprintf("%s, for %s: %s", old.Name, cmp.Or(old.Account, "staff"), reason)
		return audit.Record(ctx, tx, actor, "destination.delete", id.String(), strings.TrimSuffix(detail, ": "))
	})
}
