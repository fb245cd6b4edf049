package sheet

import (
	"io"

	"github.com/hookledger/hookledger/internal/platform/query"
)

// ExportPages exports every page of a list. It holds no connection while a slow
// reader downloads, and so no snapshot: use it for lists that no longer change.
func ExportPages[Record any](out io.Writer, format Format, fields []Field[Record], fetch func(query.Page) (query.List[Record], error)) error {
	return Export(out, format, fields, func(add func(Record) error) error { return query.EachListed(fetch, add) })
}

// ExportAll exports records that are in memory already.
func ExportAll[Record any](out io.Writer, format Format, fields []Field[Record], records []Record) error {
	return ExportPages(out, format, fields, func(query.Page) (query.List[Record], error) { return query.List[Record]{Rows: records}, nil })
}
