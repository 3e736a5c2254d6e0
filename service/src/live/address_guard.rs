//! Guards against SSRF: keeps a hosted service's webhooks away from private networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use cg_domain::{
    Code, Result,
    core::limits::{self, LABEL_CHARS_MAX},
};
use ipnet::{Ipv4Net, Ipv6Net};
use reqwest::{
    Url,
    dns::{Addrs, Name, Resolve, Resolving},
};

const REFUSAL: &str = "must not lead to a private address";
/// The ranges of IANA's special-purpose registry that are not reachable from everywhere, with multicast and the rest.
const NOT_PUBLIC_V4: &[Ipv4Net] = &[
    Ipv4Net::new_assert(Ipv4Addr::new(0, 0, 0, 0), 8),
    Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 8),
    Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10),
    Ipv4Net::new_assert(Ipv4Addr::new(127, 0, 0, 0), 8),
    // Azure's own services answer here, outside every private range.
    Ipv4Net::new_assert(Ipv4Addr::new(168, 63, 129, 16), 32),
    Ipv4Net::new_assert(Ipv4Addr::new(169, 254, 0, 0), 16),
    Ipv4Net::new_assert(Ipv4Addr::new(172, 16, 0, 0), 12),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 0, 0, 0), 24),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 0, 2, 0), 24),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 88, 99, 0), 24),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 168, 0, 0), 16),
    Ipv4Net::new_assert(Ipv4Addr::new(198, 18, 0, 0), 15),
    Ipv4Net::new_assert(Ipv4Addr::new(198, 51, 100, 0), 24),
    Ipv4Net::new_assert(Ipv4Addr::new(203, 0, 113, 0), 24),
    Ipv4Net::new_assert(Ipv4Addr::new(224, 0, 0, 0), 3),
];
const GLOBAL_UNICAST_V6: Ipv6Net = Ipv6Net::new_assert(Ipv6Addr::new(0x2000, 0, 0, 0, 0, 0, 0, 0), 3);
/// Within global unicast: protocol assignments with Teredo, documentation, and 6to4, which can carry any IPv4 address.
const NOT_PUBLIC_V6: &[Ipv6Net] = &[
    Ipv6Net::new_assert(Ipv6Addr::new(0x2001, 0, 0, 0, 0, 0, 0, 0), 23),
    Ipv6Net::new_assert(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 0), 32),
    Ipv6Net::new_assert(Ipv6Addr::new(0x2002, 0, 0, 0, 0, 0, 0, 0), 16),
    Ipv6Net::new_assert(Ipv6Addr::new(0x3fff, 0, 0, 0, 0, 0, 0, 0), 20),
];
/// The last 32 bits of such an address are the IPv4 address that it leads to.
const NAT64: Ipv6Net = Ipv6Net::new_assert(Ipv6Addr::new(0x64, 0xff9b, 0, 0, 0, 0, 0, 0), 96);

#[derive(Debug)]
pub struct PrivateAddressError;

impl std::fmt::Display for PrivateAddressError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "`url` {REFUSAL}")
    }
}

impl std::error::Error for PrivateAddressError {}

/// A resolver that refuses private addresses. The checked addresses are the ones dialled, which stops DNS rebinding.
pub struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !addresses.iter().all(|address| is_public(address.ip())) {
                return Err(PrivateAddressError.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

/// A literal IP address never reaches the resolver, so it is checked here, and again at each delivery.
pub(super) fn parse(field: &str, text: &str, is_guarded: bool) -> Result<Url> {
    limits::at_most_chars(field, text, LABEL_CHARS_MAX)?;
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Code::BrokenRule.at(field, "must be an http or https address"))?;
    let literal = url.host_str().and_then(|host| host.trim_matches(['[', ']']).parse().ok());
    match literal {
        Some(address) if is_guarded && !is_public(address) => Err(Code::BrokenRule.at(field, REFUSAL)),
        _ => Ok(url),
    }
}

/// Like `parse`, and also refuses `localhost`, which would otherwise fail only at delivery.
pub(crate) fn parse_webhook_url(field: &str, text: &str, is_guarded: bool) -> Result<Url> {
    let url = parse(field, text, is_guarded)?;
    match url.domain().and_then(|name| name.trim_end_matches('.').rsplit('.').next()) {
        Some("localhost") if is_guarded => Err(Code::BrokenRule.at(field, REFUSAL)),
        _ => Ok(url),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !NOT_PUBLIC_V4.iter().any(|network| network.contains(&address)),
        IpAddr::V6(address) if NAT64.contains(&address) => {
            is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into())
        }
        IpAddr::V6(address) => {
            GLOBAL_UNICAST_V6.contains(&address) && !NOT_PUBLIC_V6.iter().any(|network| network.contains(&address))
        }
    }
}

#[cfg(test)]
mod tests {
    //! These only parse URLs. Nothing is resolved or dialled.

    use super::*;

    #[test]
    fn every_spelling_of_a_private_address_is_refused_only_when_guarded() {
        let private = "127.0.0.1 2130706433 0x7f.1 017700000001 0 10.1.2.3 100.127.0.1 169.254.1.1 172.31.0.1 192.168.1.1 255.255.255.255 \
            [::1] [::] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::a00:1] [64:ff9b:1::1] [2002:a00:1::] [2001::1] [fd00::1] [fe80::1] [ff02::1] \
            localhost LOCALHOST. app.localhost user@127.0.0.1";
        for host in private.split_whitespace() {
            let url = format!("http://{host}:8080/hook");
            assert!(parse_webhook_url("url", &url, true).unwrap_err().message.ends_with(REFUSAL), "{host}");
            assert!(parse_webhook_url("url", &url, false).is_ok(), "{host}");
        }
    }

    #[test]
    fn a_public_address_is_accepted() {
        for host in ["example.com", "100.128.0.1", "172.32.0.1", "223.0.0.1", "[2001:200::1]", "[64:ff9b::6480:1]"] {
            assert!(parse_webhook_url("url", &format!("https://{host}/"), true).is_ok(), "{host}");
        }
    }

    #[test]
    fn only_http_and_https_urls_are_accepted() {
        for url in ["file:///hook", "ftp://example.com", "example.com", ""] {
            assert!(parse("url", url, false).is_err(), "{url}");
        }
    }
}
