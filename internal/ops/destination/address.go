package destination

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	maxURLBytes = 2048
	allowHint   = "set HOOKLEDGER_ALLOW_PRIVATE_DESTINATIONS=true to allow that"
)

var errPrivate = errors.New("the host resolves to a private address; " + allowHint)

// Some resolvers read 2130706433 and 0x7f.1 as addresses. No real name ends in a number.
var endsInNumber = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)

// parseURL refuses what is plainly private. A host name is checked each time it is dialled, as its address can change.
// Its faults never quote the URL, which may be a secret.
func parseURL(written string, allowPrivate bool) (*url.URL, error) {
	written = strings.TrimSpace(written)
	if written == "" {
		return nil, fault.Invalid("url", "is required")
	}
	if len(written) > maxURLBytes {
		return nil, fault.Invalid("url", "is %d bytes long; the limit is %d", len(written), maxURLBytes)
	}
	target, err := url.Parse(written)
	if err != nil || (target.Scheme != "https" && target.Scheme != "http") || target.Hostname() == "" ||
		strings.Contains(written, " ") || text.Text(written+target.Host) != written+target.Host {
		return nil, fault.Invalid("url", "must be an http or https URL, such as https://crm.example.com/hooks")
	}
	if port, err := strconv.ParseUint(target.Port(), 10, 16); target.Port() != "" && (err != nil || port == 0) {
		return nil, fault.Invalid("url", "has a port outside 1 to 65535")
	}
	host := strings.TrimSuffix(strings.ToLower(target.Hostname()), ".")
	literal, err := netip.ParseAddr(host)
	if err != nil && endsInNumber.MatchString(host) {
		return nil, fault.Invalid("url", "has a host that is neither a name nor an IP address in its usual form")
	}
	private := (err == nil && !isPublic(literal)) || strings.HasSuffix("."+host, ".localhost")
	if private && !allowPrivate {
		return nil, fault.Invalid("url", "points to a private address; %s", allowHint)
	}
	return target, nil
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// What is not on the internet although netip calls it global.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"),     // protocol assignments, with Teredo
		netip.MustParsePrefix("2001:db8::/32"), // documentation
		netip.MustParsePrefix("2002::/16"),     // 6to4
		netip.MustParsePrefix("3fff::/20"),     // documentation
	}
)

func isPublic(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(reserved, func(block netip.Prefix) bool { return block.Contains(address) })
}

// refusePrivate sees the very address that a socket is about to connect to, so a changed DNS answer cannot pass it.
func refusePrivate(_, address string, _ syscall.RawConn) error {
	if resolved, err := netip.ParseAddrPort(address); err != nil || !isPublic(resolved.Addr()) {
		return errPrivate
	}
	return nil
}
