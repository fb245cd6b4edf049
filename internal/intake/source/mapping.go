package source

import (
	"context"
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/remap"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Revision is one version of a custom source's mapping. They count from 1.
type Revision struct {
	Number  int             `db:"number"`
	Mapping custom.Document `db:"mapping"`
	// Missed is as remap.Followed counts it.
	Missed  int         `db:"missed"`
	Actor   audit.Actor `db:"actor"`
	SavedAt time.Time   `db:"saved_at"`
}

// Revisions lists a source's mappings, newest first. Only a custom source has any.
func Revisions(ctx context.Context, q postgres.Querier, name ident.Source) ([]Revision, error) {
	return postgres.Select[Revision](ctx, q, postgres.SelectFrom[Revision]("mapping_revisions")+`WHERE source = $1 ORDER BY number DESC`, name)
}

// IsCustom reports a source that is read by its Mapping.
func (s Source) IsCustom() bool { return s.Provider == custom.Name }

// mapped gives a source the mapping that the options name, if they name one.
func (o Options) mapped(source Source) (Source, error) {
	field, read := "mapping", func() (*custom.Provider, error) { return custom.Read(o.Mapping) }
	if o.Preset != "" {
		field, read = "preset", func() (*custom.Provider, error) { return custom.FindPreset(o.Preset) }
	}
	switch given := o.Preset != "" || o.Mapping != ""; {
	case !given && source.IsCustom() && source.Mapping == "":
		return source, fault.Invalid("mapping", "is required for a custom source, unless it has a preset")
	case !given:
		return source, nil
	case !source.IsCustom():
		return source, fault.Invalid(field, "is for the provider custom, not %s", source.Provider)
	case o.Preset != "" && o.Mapping != "":
		return source, fault.Invalid("preset", "cannot be combined with a mapping; give one of the two")
	}
	format, err := read()
	if err != nil {
		return source, err
	}
	// A window that was set by hand stays, while the mapping's own does.
	window := format.Traits().Window
	if was := custom.Saved(source.Mapping); was == nil || was.Traits().Window != window {
		source.WindowSeconds = int(window.Seconds())
	}
	source.Mapping = format.Document()
	return source, nil
}

// saveRevision records the source's new mapping, and updates the events that the earlier one parsed.
func saveRevision(ctx context.Context, tx *postgres.Tx, actor audit.Actor, earlier custom.Document, saved Source) error {
	var followed remap.Followed
	var err error
	if earlier != "" {
		followed, err = remap.Follow(ctx, tx, remap.Change{
			Source: saved.Name, Namespace: saved.Namespace, From: custom.Saved(earlier), To: custom.Saved(saved.Mapping),
		})
		if err != nil {
			return err
		}
	}
	number, err := postgres.Get[int](ctx, tx, `
		INSERT INTO mapping_revisions (source, number, mapping, missed, actor)
		SELECT $1::text, coalesce(max(number), 0) + 1, $2, $3, $4 FROM mapping_revisions WHERE source = $1 RETURNING number`,
		saved.Name, saved.Mapping, followed.Missed, actor)
	if err != nil {
		return err
	}
	return audit.Record(ctx, tx, actor, "source.mapping", saved.Name.String(), fmt.Sprintf("revision %d%s", number, followed))
}
