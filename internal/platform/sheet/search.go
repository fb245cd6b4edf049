package sheet

import (
	"context"
	"errors"
	"slices"

	"github.com/hookledger/hookledger/internal/value/fault"
)

// Holds reports whether any cell of a file matches, in hidden sheets too.
// A file that cannot be read to its end counts as a match, because the unread part may have one.
func Holds(ctx context.Context, file File, matches func(string) bool) (bool, error) {
	from, err := openSource(ctx, file)
	if err != nil {
		return false, err
	}
	defer from.close()
	var readWhole bool
	for _, g := range slices.Concat(from.grids, from.hidden) {
		err := g.scan(func(row record) error {
			if slices.ContainsFunc(row.cells, func(each cell) bool { return matches(each.value()) }) {
				return errEnough
			}
			return nil
		})
		switch {
		case err == nil:
			readWhole = true
		case errors.Is(err, errEnough):
			return true, nil
		case fault.As(err) == nil:
			return false, err
		// Each worksheet has cells of its own. A text file needs only one separator that reads it whole.
		case g.separator == 0:
			return true, nil
		}
	}
	return !readWhole, nil
}
