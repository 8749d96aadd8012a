package values

import (
	"net/netip"
	"strings"

	netutils "k8s.io/utils/net"

	"sluice.dev/sluice/internal/doc"
)

// strictAddressesSince is the minor from which leading zeros, mapped IPv4 addresses and a range's host bits are refused.
const strictAddressesSince = 36

var (
	cidrRange = &format{
		"an address range", "a range such as 10.0.0.0/16 or fd00::/64", 0,
		func(s string) bool { _, _, err := netutils.ParseCIDRSloppy(strings.TrimSpace(s)); return err == nil },
	}
	strictCIDRRange = &format{
		"an address range", "a range such as 10.0.0.0/16, with no leading zeros and no bits set beyond its prefix", 0,
		func(s string) bool {
			prefix, err := netip.ParsePrefix(strings.TrimSpace(s))
			return err == nil && prefix == prefix.Masked() && !prefix.Addr().Is4In6()
		},
	}
	strictIPAddress = &format{
		ipAddress.what, ipAddress.rule + ", with no leading zeros", 0,
		func(s string) bool {
			ip, err := netip.ParseAddr(s)
			return err == nil && !ip.Is4In6() && ip.Zone() == ""
		},
	}
	reachableIP = &format{
		"an address that other hosts can reach", "an address that is not unspecified, loopback or link-local", 0,
		func(s string) bool {
			ip := netutils.ParseIPSloppy(s)
			return !ip.IsUnspecified() && !ip.IsLoopback() && !ip.IsLinkLocalUnicast() && !ip.IsLinkLocalMulticast()
		},
	}
	hostOrWildcard = &format{
		"a host name", "lower-case letters, digits, '-' and '.', after an optional '*.', with no scheme, port or path", 253,
		func(s string) bool { return isDNSSubdomain(strings.TrimPrefix(s, "*.")) },
	}
)

func (v *validator) address(n *doc.Node) bool {
	return v.text(n, ipAddress) && (v.minor < strictAddressesSince || v.text(n, strictIPAddress))
}

func (v *validator) reachableAddress(n *doc.Node) bool { return v.address(n) && v.text(n, reachableIP) }

func (v *validator) addressRange(n *doc.Node) bool {
	return v.text(n, cidrRange) && (v.minor < strictAddressesSince || v.text(n, strictCIDRRange))
}

// familyOf returns IPv4 or IPv6 for a valid address.
func familyOf(address string) string {
	if netutils.IsIPv6String(address) {
		return "IPv6"
	}
	return "IPv4"
}
