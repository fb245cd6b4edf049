package reconcile

import (
	"github.com/hookledger/hookledger/internal/platform/sheet"
)

// LogColumns is what a log may state. The aliases are the names that providers' exports use.
// Twilio's names are those that public programs use to read its export. None was checked against a live account's.
var LogColumns = []sheet.Column{
	{Name: "message_id", Need: sheet.Required, Aliases: []string{"sid", "message sid", "message uuid", "id"}},
	{Name: "time", Need: sheet.Present, Aliases: []string{"sent date", "date sent", "sent at", "timestamp", "date"}},
	{Name: "from", Need: sheet.Present, Aliases: []string{"sender"}},
	{Name: "to", Need: sheet.Present, Aliases: []string{"recipient"}},
	{Name: "status", Need: sheet.OneOf},
	{Name: "direction", Need: sheet.OneOf},
	{Name: "segments", Aliases: []string{"num segments", "parts"}},
	{Name: "cost", Aliases: []string{"price", "amount"}},
	{Name: "charge"},
	{Name: "currency", Aliases: []string{"price unit"}},
	{Name: "text", Aliases: []string{"body"}},
	{Name: "error_code"},
	{Name: "account"},
	{Name: "channel"},
	{Name: "category"},
}

// Picks maps the name of a LogColumn to the header that a person chose for it.
type Picks map[string]string

// columns is LogColumns under the picked headers. Without picks, they go by their own names.
func (p Picks) columns() []sheet.Column {
	if p == nil {
		return LogColumns
	}
	var picked []sheet.Column
	for _, column := range LogColumns {
		if column.Header = p[column.Name]; column.Header != "" {
			picked = append(picked, column)
		}
	}
	return picked
}
