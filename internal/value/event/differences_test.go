package event_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/value/event"
)

func TestARetryIsNoConflictForHowItsStoredEventWasRead(t *testing.T) {
	for name, row := range map[string]struct {
		stored, retry event.Message
		differs       bool
	}{
		"an older spelling":    {stored: event.Message{To: "+541123456789"}, retry: event.Message{To: "+5491123456789"}},
		"a plus gained":        {stored: event.Message{To: "4477009001"}, retry: event.Message{To: "+4477009001"}},
		"a plus lost":          {stored: event.Message{To: "+6465550101"}, retry: event.Message{To: "6465550101"}},
		"our wording":          {retry: event.Message{Text: "[Order]", Described: true}},
		"an inbound count":     {stored: event.Message{Status: event.Received}, retry: event.Message{Status: event.Received, Segments: 2}},
		"another number":       {stored: event.Message{To: "+12025550100"}, retry: event.Message{To: "+12025550101"}, differs: true},
		"a number left out":    {stored: event.Message{To: "+12025550100"}, differs: true},
		"an outbound count":    {retry: event.Message{Segments: 2}, differs: true},
		"the sender's wording": {retry: event.Message{Text: "Hello"}, differs: true},
	} {
		differences := (&event.Facts{Message: &row.retry}).DifferencesFrom(&event.Facts{Message: &row.stored})
		assert.Equal(t, row.differs, len(differences) > 0, name)
	}
}
