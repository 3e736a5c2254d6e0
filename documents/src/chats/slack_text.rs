//! Slack's markup for mentions and links.

use std::collections::HashMap;

use regex::Captures;

use crate::{group, pattern};

/// The names of users and channels, by their ids.
pub type Names = HashMap<String, String>;

pub fn plain(source: &str, names: &Names) -> String {
    let text = pattern!(r"<([@#!]?)([^<>|]+)\|?([^<>]*)>").replace_all(source, |found: &Captures| {
        let sign = group(found, 1);
        let target = group(found, 2);
        let label = group(found, 3);
        let shown = if label.is_empty() { target } else { label };
        match sign {
            "@" | "#" => format!("{sign}{}", names.get(target).map_or(shown, String::as_str)),
            "!" if label.is_empty() => format!("@{target}"),
            "!" => label.to_owned(),
            // Slack makes a link of any address, and labels it with what was typed.
            _ if address(target) == address(shown) => shown.to_owned(),
            _ => format!("{label} ({target})"),
        }
    });
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// A link without its scheme.
fn address(link: &str) -> &str {
    link.split_once(':').map_or(link, |(_, rest)| rest).trim_matches('/')
}
