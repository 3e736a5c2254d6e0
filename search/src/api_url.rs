//! The addresses of OpenAI-compatible APIs.

use reqwest::Url;

/// `base` with `route` at the end of its path, before any query such as Azure's `?api-version=`. `None` unless it is an
/// http address.
pub fn with_route(base: &str, route: &str) -> Option<Url> {
    let mut url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = format!("{}{route}", url.path().trim_end_matches('/').trim_end_matches(route));
    url.set_path(&path);
    Some(url)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_route_ends_the_path_once() {
        for base in ["https://a.test/v1?v=1", "https://a.test/v1/?v=1", "https://a.test/v1/embeddings?v=1"] {
            assert_eq!(super::with_route(base, "/embeddings").unwrap().as_str(), "https://a.test/v1/embeddings?v=1");
        }
    }
}
