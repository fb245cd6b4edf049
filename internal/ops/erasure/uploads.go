package erasure

import (
	"context"
	"regexp"

	"github.com/jmoiron/sqlx"

	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/platform/upload"
)

// countUploads finds the files that wait for a confirmation and have the person in a cell.
func (p person) countUploads(ctx context.Context, db *sqlx.DB, extent *Extent) (err error) {
	if p.spellings() == "" {
		return nil
	}
	spelled := regexp.MustCompile(p.spellings())
	extent.uploads, err = upload.Find(ctx, db, func(file *upload.File) (bool, error) { return sheet.Holds(ctx, file, spelled.MatchString) })
	extent.Uploads = len(extent.uploads)
	return err
}

func (p person) eraseUploads(ctx context.Context, db *sqlx.DB, extent Extent) error {
	return upload.Remove(ctx, db, extent.uploads)
}
