//! Host names and addresses.

use std::net::IpAddr;

/// Whether a name or an address means this machine. An IPv6 address may be in brackets.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
