package destination

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// These tests resultOf text. They open no connection.

func TestOnlyPublicAddressesPassTheGuard(t *testing.T) {
	t.Parallel()
	for addresses, public := range map[string]bool{
		"8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808": true,

		"127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255": false,
		":: ::1 ::7f00:1 fe80::1 fec0::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1":                false,
	} {
		for text := range strings.FieldsSeq(addresses) {
			hostPort := netip.AddrPortFrom(netip.MustParseAddr(text), 443).String()
			require.Equal(t, public, refusePrivate("tcp", hostPort, nil) == nil, text)
			_, err := parseURL("https://"+hostPort, false)
			require.Equal(t, public, err == nil, text)
			_, err = parseURL("https://"+hostPort, true)
			require.NoError(t, err)
		}
	}
}

func TestABadDraftNamesItsFault(t *testing.T) {
	t.Parallel()
	const good = "https://crm.example.com"
	for want, drafts := range map[string][]Draft{
		"url: is required":       {{}},
		"url: must be an http":   {{URL: "crm.example.com"}, {URL: "ftp://crm.example.com"}, {URL: "https://"}, {URL: good + "/\x00"}, {URL: "https://%ff/"}},
		"the limit is 2048":      {{URL: good + "/" + strings.Repeat("a", 2048)}},
		"url: has a port":        {{URL: good + ":70000"}},
		"its usual form":         {{URL: "http://2130706433"}, {URL: "http://0x7f.1"}, {URL: "http://127.1"}},
		"to a private address":   {{URL: "http://LOCALHOST.:80"}, {URL: "http://a.localhost"}, {URL: "http://[fe80::1%25eth0]"}},
		"is not one of":          {{URL: good, Types: []string{"message.sent"}}, {URL: good, Format: "xml"}},
		"holds an empty type":    {{URL: good, Types: []string{""}}},
		"alerts are for staff":   {{URL: good, Account: "acme", Types: []string{"incident.opened"}}},
		"carries alerts only":    {{URL: good, Format: "slack", Types: []string{"ledger.posted"}}},
		"account: must be empty": {{URL: good, Format: "slack", Account: "acme"}},
	} {
		for _, draft := range drafts {
			_, _, err := draft.check()
			require.ErrorContains(t, err, want, draft.URL)
			require.True(t, fault.Is(err, fault.KindInvalid))
		}
	}
}

func TestADraftNeedsOnlyItsURL(t *testing.T) {
	t.Parallel()
	crm, target, err := Draft{URL: " https://user:pass@crm.example.com/in "}.check()
	require.NoError(t, err)
	require.Equal(t, "https://user:pass@crm.example.com/in", target.Reveal())
	require.Equal(t, Destination{
		ID: crm.ID, Name: "crm.example.com", Format: Standard, Types: outbox.CustomerTypes, URL: "https://user:xxxxx@crm.example.com/in",
	}, crm)

	slack, _, err := Draft{URL: "https://hooks.slack.com/services/T/B/token"}.check()
	require.NoError(t, err)
	require.Equal(t, Destination{
		ID: slack.ID, Name: "hooks.slack.com", Format: Slack, Types: outbox.AlertTypes, URL: "https://hooks.slack.com/…",
	}, slack)
}
