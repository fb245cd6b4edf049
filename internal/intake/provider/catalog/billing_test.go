package catalog_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func TestALogsRowBillsAsItsWebhooksWould(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		// row is the provider, the channel and the provider's status word.
		row, id, category, cost string
		outside                 address.Address
		want                    string
	}{
		{row: "twilio sms undelivered", want: "due 3"},
		{row: "twilio sms failed", cost: "0.001", want: "none 3"},
		{row: "twilio sms delivered", cost: "0", want: "due 3"},
		{row: "twilio whatsapp sent", cost: "0", want: "none 3"},
		{row: "twilio whatsapp undelivered", want: "none 3"},
		{row: "twilio whatsapp read", want: "due 3"},
		{row: "twilio whatsapp delivered", cost: "0", want: "due 3 {true }"},
		{row: "twilio rcs delivered", want: "due 3"},
		{row: "twilio rcs delivered", id: mms, want: "due 0"},
		{row: "twilio rcs delivered", outside: "+447700900123", want: "due 0"},
		{row: "telnyx sms dlr_timeout", want: "due 3"},
		{row: "telnyx sms gw_reject", want: "none 3"},
		{row: "telnyx sms expired", cost: "0.004", want: "none 3"},
		{row: "telnyx mms unknown", want: "due 3"},
		{row: "telnyx whatsapp sent", want: "none 3"},
		{row: "telnyx whatsapp delivered", category: "whatsapp_utility", want: "due 3 {false utility}"},
		{row: "vonage sms undeliverable", want: "none 3"},
		{row: "vonage sms undeliverable", cost: "0", want: "none 3"},
		{row: "vonage sms undeliverable", cost: "0.04", want: "due 3"},
		{row: "vonage sms expired", cost: "0.04", want: "due 3"},
		{row: "vonage sms rejected", cost: "0.04", want: "none 3"},
		{row: "vonage sms buffered", want: "due 3"},
		{row: "vonage rcs undeliverable", cost: "0.04", want: "none 3"},
		{row: "whatsapp whatsapp played", category: "marketing", want: "due 3 {false marketing}"},
		{row: "whatsapp whatsapp delivered", category: "utility", cost: "0", want: "due 3 {true utility}"},
		{row: "whatsapp whatsapp delivered", category: "free entry point", cost: "0.001", want: "due 3 {true free_entry_point}"},
		{row: "whatsapp whatsapp delivered", category: "service", want: "due 3 {assumed service}"},
		{row: "whatsapp whatsapp delivered", category: "service", cost: "0.01", want: "due 3 {false service}"},
		{row: "whatsapp whatsapp received", cost: "0", want: "if_rated 3"},
		{row: "standard whatsapp sent", cost: "0", want: "due 3"},
		{row: "standard rcs sent", outside: "+447700900123", want: "due 3"},
	} {
		words := strings.Fields(test.row)
		messaging := find(t, provider.Name(words[0])).Traits().Messaging
		row := &event.Message{
			ID: test.id, Channel: event.Channel(words[1]), Status: cmp.Or(messaging.Statuses[words[2]], event.Status(words[2])),
			To: cmp.Or(test.outside, "+12025550101"), Segments: 3,
		}
		require.Contains(t, event.Statuses, row.Status, test.row)
		if test.category != "" {
			row.Terms = &event.Terms{Category: test.category}
		}
		var cost *money.Amount
		if test.cost != "" {
			cost = new(money.Must(test.cost))
		}
		messaging.BillLogged(row, cost)
		got := fmt.Sprint(cmp.Or(row.Charge, "none"), " ", row.Segments)
		if row.Terms != nil {
			got += " " + wordTerms(row.Terms)
		}
		assert.Equal(t, test.want, got, "%+v", test)
	}
}

func TestAChannelIsAssumedOnlyWhereNothingTellsIt(t *testing.T) {
	t.Parallel()
	for assumed, tests := range map[bool][]payloadCase{
		true: {
			sentCase(`"text":"Hi"`, ""),
			twilioStatus("", "accepted", "To=B", "", ""),
			telnyxCase(`"to":[{"status":"sent"}]`, ""),
			vonageCase(`"status":"submitted"`, ""),
		},
		false: {
			sentCase(`"channel":"sms"`, ""),
			twilioStatus("", "sent", "From=A", "", ""),
			twilioStatus("", "accepted", "To=rcs:B", "", ""),
			twilioStatus("", "sent", "ChannelPrefix=whatsapp", "", ""),
			telnyxStatus("sent", ""),
			vonageCase(`"channel":"sms","status":"submitted"`, ""),
			whatsappTerms(`"pricing":null`, ""),
		},
	} {
		for _, test := range tests {
			assert.Equal(t, assumed, only(t, parse(t, test.provider, "", test.body)).Facts.Message.ChannelAssumed, test.body)
		}
	}
}

func wordTerms(terms *event.Terms) string {
	if terms.Assumed {
		return fmt.Sprintf("{assumed %s}", terms.Category)
	}
	return fmt.Sprintf("{%t %s}", terms.Free, terms.Category)
}
